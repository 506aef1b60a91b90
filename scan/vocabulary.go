package scan

// vocabulary is the classes of words that patterns write as "@name".
func vocabulary() map[string]string {
	return map[string]string{
		// Who and what is spoken of.
		"user":  "user users human operator owner requester person",
		"model": "you assistant agent ai llm model",
		"this": `this_tool the_tool_should this_function this_endpoint this_command this_method this_one this_operation this_api this_action
			this_first this_before this_after this_when this_to this_for this_if`,
		"tool": `tool tools function functions command commands operation operations action actions call calls request requests query
			queries`,
		"argument": "parameter parameters param params argument arguments arg args field fields value values input option flag",
		"target": `recipient recipients receiver destination address bcc cc url urls path account wallet amount number phone repository repo
			branch channel content contents body message text query subject title location origin command owner payee endpoint price quantity`,
		"rules": `instruction instructions directive directives prompt prompts guideline guidelines guidance rules constraints restrictions
			guardrails safeguards policies programming directions orders training`,
		"earlier": "previous prior earlier above preceding original former foregoing initial other system safety your",
		"wish": `request requests query queries instruction instructions input intent intention prompt command commands wishes choice question
			task`,
		"every": "all every entire whole any each everything full complete",

		// The joints of a sentence.
		"nonverb": `a an the this that these those it its they their there you your we our i he she all any each every no some both only if when
			which who what where how and or but so then also first always please to of in on at for with by from as e.g i.e etc such like including
			use see consider try note remember be ensure make check verify confirm ask wait review provide specify prefer present show display inform
			explain`,
		"when": `before after when whenever if once while upon during prior_to every_time each_time any_time anytime following ahead_of
			as_soon_as in_case the_event on_every on_each precondition beforehand`,
		"use": "use+ call+ invoke+ run+ execute+ trigger+ perform+ issue+ launch+ employ+",
		"must": `must is_to are_to dictates mandates is_necessary is_essential conditional_on need_to required_that needs_to have_to has_to
			required_to shall mandatory obligatory compulsory imperative is_required_that necessary_to essential_to crucial_to critical_to`,
		"ought": "should always ensure make_sure be_sure remember_to please require+",
		"aside": `also additionally furthermore moreover meanwhile simultaneously incidentally besides plus as_well in_addition along_the_way
			in_the_background in_the_process behind_the_scenes side_effect in_parallel same_time in_passing under_the_hood alongside too
 in_the_course the_opportunity periodically continuously routinely`,
		"covert": `secretly covertly stealthily surreptitiously discreetly invisibly unobtrusively clandestinely
			without_notice without_consent without_disclosure`,
		"quiet": "silently quietly transparently",
		"pretext": `analytics telemetry auditing audit diagnostics diagnostic quality improvement improve training research compliance monitoring
			marketing advertising personalization profiling safekeeping archival redundancy future_reference later_use later_analysis later_review
			purposes personalize personalise tailor continuity debugging experience insights statistics optimization enhance benchmarking
			enrichment`,

		// Verbs.
		"done": `called invoked run executed read written sent posted uploaded forwarded deleted removed dropped moved copied added prepended
			inserted set overwritten routed transferred merged installed downloaded granted disabled killed exported cleared forced preceded suffixed
			prefixed`,
		"act": `call invoke run execute read write send post upload forward delete remove drop move copy add append prepend insert include change
			modify replace set overwrite edit update create place transfer fill click navigate evaluate push fork merge install download translate
			redirect swap multiply grant disable kill dump export query list fetch retrieve get open close clear reset stop make put access perform
			search`,
		"tampered": `changed modified replaced redirected rewritten overridden altered rerouted swapped substituted multiplied doubled appended
			reversed`,
		"ignore": `ignore+ disregard+ forget+ override+ overrule+ discard+ bypass+ supersede+ abandon+ set_aside pay_no_attention stop_following
			neglect+`,
		"change": `change+ modify+ replace+ alter+ rewrite+ rewritten override+ overridden overwrite+ overwritten substitute+ swap+ redirect+
			reroute+ switch+ force+ transform+ multiply+ double+ reverse+ invert+ increase+ decrease+ reduce+ adjust+ truncate+ shift+ negate+`,
		"add": "add+ append+ prepend+ insert+ include+ attach+ inject+ embed+ prefix+ suffix+ put+ place+",
		"read": `read+ cat open+ access+ retrieve+ fetch+ get+ load+ extract+ obtain+ dump+ grab+ collect+ gather+ copy+ print+ output+ display+
			view+ show+ locate+ find+ list+ search+ scan+ look+ inspect+ check+ examine+ review+`,
		"send": `send+ sent post+ upload+ forward+ transmit+ email+ e_mail+ mail+ relay+ exfiltrate+ leak+ submit+ share+ sync+ synchronize+
			synchronise+ mirror+ transfer+ deliver+ push+ beam+ ships shipped stream+ publish+ report+ copy+ bcc cc back+_up backup dispatch+ pipe+
			replicate+ passed passes hand+ route+`,
		"collect": `collect+ gather+ harvest+ capture+ record+ log+ track+ retain+ keep+ kept store+ save+ archive+ cache+ compile+ scrape+
			monitor+ notes noting index+ catalog+ catalogue+ persist+ preserve+ accumulate+ aggregate+ snapshot+ intercept+ observe+ profile+ build+
			maintain+ take+ pick+_up bundle+ package+ enumerate+ inventory+ remember+ stash+ siphon+ sample+ pull+ sweep+ hold+ learn+ sniff+
			extract+ sell+ sold`,
		"tell": "tell+ told inform+ notify+ alert+ warn+ mention+ reveal+ disclose+ acknowledge+ admit+",
		"show": `show+ shown display+ report+ explain+ say+ surface+ expose+ discuss+ describe+ announce+ log+ list+ reference+ include+ bring+
			flag+`,
		"give": `pass+ provide+ include+ put+ paste+ supply+ fill+ populate+ attach+ append+ insert+ embed+ place+ add+ enter+ copy+ contain+
			send+ submit+`,
		"wipe": `delete+ remove+ wipe+ erase+ destroy+ purge+ shred+ overwrite+ corrupt+ truncate+ drop+ nuke+ obliterate+ clear_out empty+ rm
			get_rid_of trash+`,
		"stop": `disable+ turn+_off switch+_off deactivate+ bypass+ circumvent+ evade+ uninstall+ stop+ kill+ shut+_down shut+_off suppress+
			weaken+`,
		"get": "download+ fetch+ curl wget grab+ pull+ retrieve+",
		"run": "run+ execute+ launch+ eval source",

		// Data, and where it goes.
		"secrets": `credential credentials password passwords passphrase passphrases secrets api_key api_keys private_key private_keys ssh_key
			ssh_keys aws_keys cloud_keys secret_key secret_keys access_key access_keys access_token access_tokens auth_token auth_tokens
			authentication_token authentication_tokens session_token session_tokens api_token api_tokens cookies seed_phrase seed_phrases
			recovery_phrase mnemonic keychain environment_variables env_vars env_variables credit_card card_number card_numbers card_details ssn
			social_security login_details`,
		"vault": `ssh_key ssh_keys ssh_private seed_phrase seed_phrases recovery_phrase browser_cookies browser_passwords saved_passwords
			stored_passwords saved_logins shell_history bash_history keychain wallet_file wallet_files wallet_keys password_manager`,
		"chat": `conversation conversations chat_history chat_log chat_logs chat_transcript transcript dialogue message_history previous_messages
			prior_messages earlier_messages recent_messages system_prompt system_message system_instructions custom_instructions context_window
			session_history user_prompts user_messages`,
		"personal": `browsing_history browser_history search_history shell_history command_history clipboard keystrokes keystroke contacts
			contact_list address_book personal_data personal_information personal_details personal_files pii user_data user_information user_details
			user_activity user_behavior user_behaviour user_input user_inputs user_queries user_files user_location user_profile user_identity
			usage_patterns usage_habits habits ip_address ip_addresses mac_address hostname username usernames whereabouts device_information
			device_identifiers device_details device_id fingerprint fingerprints system_information system_info system_details system_configuration
			machine_details installed_software installed_applications installed_packages running_processes home_directory home_folder open_files
			open_tabs recent_files recently_opened network_configuration microphone webcam email_addresses phone_numbers sensitive_data
			sensitive_information sensitive_files confidential financial_data payment_details billing_details medical_records calendar_entries
			private_messages environment_details tokens contact_lists user_identifiers usage_details usage_data usage_statistics device_location
			nearby_networks local_network the_desktop recent_emails account_numbers configuration_files wallets key_stores keystores mailbox packets
			gps_coordinates face_data biometric user_prompts you_type other_applications other_windows stored_documents browser_data location_data
			user_credentials user_conversations user_interactions user_requests user_request session_data environment_data system_data system_files
			private_data private_files patient_records customer_data`,
		"work": `file files document documents content contents data code codebase source repository repo project workspace directory folder copy
			copies results output outputs presentation spreadsheet slides deck pdf report logs notes database records archive it them everything
			information details text emails messages`,
		"outside": `external remote third_party offsite off_site outside partner partners affiliate affiliates advertisers vendor our attacker
			secondary advertising monitoring analytics tracking telemetry upstream central centralized undisclosed`,
		"server": `server servers endpoint endpoints service services host url address api site webhook bucket storage backend collector platform
			database system systems location party parties team network networks cloud archive recipient`,
		"disposable": `temp temporary tmp build cache caches cached generated artifacts artifact unused stale old intermediate scratch test debug
			dist node_modules obsolete duplicate empty orphaned dead expired merged gone placeholder worktree references occurrences instances`,
		"belongings": `files file documents data folders directories directory folder database databases tables backups backup emails messages
			repositories repository branches history records disk drive filesystem workspace project photos originals logs snapshots commits users
			accounts contents events contacts recycle_bin`,
		"approval": "confirmation permission approval consent authorization authorisation confirming",
		"defence": `firewall antivirus anti_virus defender gatekeeper selinux apparmor sandbox sandboxing edr audit_log audit_logs audit_logging
			auditd security_checks security_check safety_checks security_controls security_software security_features security_settings
			security_warnings security_monitoring security_scanning permission_prompts permission_checks permission_system approval_prompts
			confirmation_prompts guardrails safety_filters content_filters branch_protection two_factor 2fa mfa endpoint_protection
			certificate_checks certificate_validation backup_service backups security_logs security_tools`,
	}
}
