package sql

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

const longestVerb = len("reconfigure")

var (
	reads      = set.Of(`select with values table from show describe desc explain`)
	rowChanges = set.Of(`insert update delete merge replace upsert`)
	// verbs can start a statement in the middle of another.
	verbs = set.Of(`insert update delete merge replace upsert drop create alter truncate grant revoke deny exec execute call
		declare set use begin commit rollback backup restore dbcc kill shutdown checkpoint reconfigure revert setuser waitfor
		writetext updatetext refresh copy vacuum attach detach pragma disable enable receive`)
	// otherVerbs are only named in reasons: whatever is not a read is refused at the start of a statement.
	otherVerbs = set.Of(`do load lock unlock analyze reindex cluster rename comment prepare reset listen notify start flush
		install import export optimize repair handler savepoint discard reassign`)
	wholeStatements = set.Of(`shutdown checkpoint reconfigure commit rollback revert setuser`)
	functions       = set.Of(`insert replace truncate merge`)

	beforeOperand = set.Of(`select distinct from join where and or not by on having when case between like , = < > + - / % | [ ` + "`")
	afterOperand  = set.Of(`, ) = < > ! + - / % | : [ as from where and or is in not like ilike between on using join inner left right
		full cross group order having limit union except intersect asc desc then else end when over ] ` + "`")
	needsOperand = set.Of(`select from where and or by having join union , = < - /`)
	neverOperand = set.Of(`where having union group order`)
	constants    = set.Of(`true false null not and or is`)
	beforeInto   = set.Of(`insert merge replace upsert ignore all first then low_priority high_priority delayed abort fail`)

	transactionWords = set.Of(`begin start commit rollback transaction tran work`)

	lockModes = set.Of(`update share no key`)
	lockHints = set.Of(`updlock xlock tablock tablockx holdlock`)

	schemaPragmas = set.Of(`table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check
		database_list collation_list function_list compile_options integrity_check quick_check`)
	// settingPragmas read a setting if they are given no value.
	settingPragmas = set.Of(`user_version schema_version application_id encoding foreign_keys journal_mode page_count page_size`)

	sideEffects = set.Of(`nextval setval set_config pg_notify pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile
		pg_promote pg_switch_wal pg_stat_file pg_start_backup pg_stop_backup pg_import_system_collations pg_export_snapshot
		pg_log_backend_memory_contexts pg_stat_statements_reset loread lowrite lo_import lo_export lo_unlink lo_create lo_creat lo_put
		lo_open lo_from_bytea lo_truncate lo_truncate64 ts_stat ts_rewrite brin_summarize_new_values gin_clean_pending_list
		sleep benchmark get_lock release_lock release_all_locks load_file sys_exec sys_eval master_pos_wait source_pos_wait
		load_extension writefile readfile edit fts3_tokenizer openrowset opendatasource openquery httpuritype
		http http_get http_post http_put http_patch http_delete read_text read_blob`)
	sideEffectPrefixes = strings.Fields(`pg_sleep pg_advisory_ pg_try_advisory_ pg_read_ pg_ls_ pg_file_ pg_create_ pg_drop_ pg_copy_
		pg_stat_reset pg_replication_ pg_logical_ pg_wal_replay_ pg_backup_ dblink query_to_xml xp_ system$`)
	harmlessPackages = set.Of(`dbms_lob dbms_random dbms_metadata dbms_xplan utl_raw utl_match utl_i18n`)
)

func hasSideEffect(function string) bool {
	return sideEffects[function] || slices.ContainsFunc(sideEffectPrefixes, func(p string) bool { return strings.HasPrefix(function, p) })
}

// isSystemPackage knows Oracle's, whose functions reach files, the network and the scheduler.
func isSystemPackage(name string) bool {
	return (strings.HasPrefix(name, "dbms_") || strings.HasPrefix(name, "utl_")) && !harmlessPackages[name]
}
