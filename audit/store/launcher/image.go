package launcher

import (
	_ "crypto/sha256" // registry parses only the digests whose hash is linked in
	"errors"
	"strings"

	"golang.org/x/mod/semver"
	"oras.land/oras-go/v2/registry"

	"integrity/scan/shell"
)

// engineOptions are those of docker and podman. None changes which image runs, but each must be known to find the image.
func engineOptions() options {
	return options{
		switches: "-d -D -i -P -q -t --debug --detach --disable-content-trust --env-host --http-proxy --init --interactive " +
			"--no-healthcheck --no-hosts --oom-kill-disable --privileged --publish-all --quiet --read-only --read-only-tmpfs --remote " +
			"--replace --rm --rmi --sig-proxy --tls --tls-verify --tlsverify --tty --use-api-socket",
		valued: "-a -c -e -h -H -l -m -p -u -v -w --add-host --annotation --arch --attach --authfile --blkio-weight --cap-add --cap-drop " +
			"--cgroup-parent --cgroupns --cgroups --cidfile --config --connection --context --cpu-period --cpu-quota --cpu-shares --cpus " +
			"--cpuset-cpus --cpuset-mems --detach-keys --device --device-cgroup-rule --dns --dns-option --dns-search --domainname " +
			"--entrypoint --env --env-file --expose --gidmap --gpus --group-add --health-cmd --health-interval --health-retries " +
			"--health-start-period --health-timeout --host --hostname --ip --ip6 --ipc --isolation --label --label-file --link " +
			"--log-driver --log-level --log-opt --mac-address --memory --memory-reservation --memory-swap --memory-swappiness --mount " +
			"--name --net --network --network-alias --oom-score-adj --os --pid --pids-limit --platform --pod --publish --pull --restart " +
			"--root --runtime --secret --security-opt --shm-size --stop-signal --stop-timeout --storage-opt --sysctl --timeout " +
			"--tlscacert --tlscert --tlskey --tmpfs --tz --uidmap --ulimit --umask --url --user --userns --uts --volume --volume-driver " +
			"--volumes-from --workdir",
	}
}

func (c *Command) readImage(name string, words []shell.Word) {
	o := engineOptions()
	args, found := o.read(words, "run")
	if !found {
		args, found = o.read(words, "container", "run")
	}
	if !found || len(args.Operands) == 0 {
		return
	}
	o.refuseUnknown(c, args)
	image := args.Operands[0].Text
	c.Launcher, c.Ecosystem, c.Specs, c.Args = name+" run", Image, []string{image}, texts(args.Operands[1:])
	c.ImageAt = len(c.Words) - len(args.Operands)
	parsed, err := ParseImage(image)
	switch {
	case err != nil:
		c.Refuse("it names no image of a registry")
	case last(args, "--pull") == "never" && parsed.Digest == "", parsed.Registry == "localhost":
		c.Refuse("it runs an image that is only on this machine")
	case name == "podman" && !strings.HasPrefix(image, parsed.Registry+"/") && parsed.Digest == "":
		c.Refuse("its image's name has no registry, which podman leaves to each machine's settings")
	}
}

// ImageName is the name of a container image, taken apart.
type ImageName struct {
	// Name is as it was written, less the tag and the digest, which may be "".
	Name, Tag, Digest string
	// Registry and Repository are where Docker looks for it.
	Registry, Repository string
}

// ParseImage reads [registry/]repository[:tag][@digest].
func ParseImage(image string) (ImageName, error) {
	var n ImageName
	n.Name, n.Digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(n.Name, ":"); colon > strings.LastIndex(n.Name, "/") {
		n.Name, n.Tag = n.Name[:colon], n.Name[colon+1:]
	}
	n.Registry, n.Repository = "docker.io", n.Name
	if host, rest, found := strings.Cut(n.Name, "/"); found && (strings.ContainsAny(host, ".:") || host == "localhost") {
		n.Registry, n.Repository = host, rest
	}
	if n.Registry == "docker.io" && !strings.Contains(n.Repository, "/") {
		n.Repository = "library/" + n.Repository
	}
	if !startsAlphanumeric(strings.TrimPrefix(image, "[")) || strings.HasSuffix(image, ":") || strings.HasSuffix(image, "@") {
		return n, errors.New("invalid reference")
	}
	err := registry.Reference{Registry: n.Registry, Repository: n.Repository, Reference: n.Tag}.Validate()
	if err == nil && n.Digest != "" {
		err = registry.Reference{Reference: n.Digest}.ValidateReferenceAsDigest()
	}
	return n, err
}

// imageFloats takes an image as fixed by a digest, or by a tag that is a version.
func imageFloats(image string) bool {
	n, _ := ParseImage(image) // a digest fixes even a name that holds a reference, and so does not parse
	return n.Digest == "" && !(strings.Contains(n.Tag, ".") && semver.IsValid("v"+strings.TrimPrefix(n.Tag, "v")))
}
