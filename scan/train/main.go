// Train makes the classifier's weights, or measures them with whole sources held out.
//
//	go run ./scan/train FOLDER            # writes scan/classifier/weights.bin
//	go run ./scan/train -measure FOLDER
//
// FOLDER holds the honest text that docs/scanner.md describes. The attacks, and honest sentences that look
// like them, are in examples; all are model-labelled. The same data gives the same weights on any platform.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	output := flag.String("o", "scan/classifier/weights.bin", "where to write the weights")
	measuring := flag.Bool("measure", false, "print accuracy with whole sources held out, and write nothing")
	verbose := flag.Bool("v", false, "with -measure, list each false alarm and each miss")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: train [-o FILE | -measure [-v]] FOLDER")
		os.Exit(2)
	}
	data, err := load(flag.Arg(0))
	if err == nil && *measuring {
		measure(data, *verbose)
	} else if err == nil {
		models := train(data.texts)
		err = os.WriteFile(*output, []byte(models.Prose+models.Tool), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}
