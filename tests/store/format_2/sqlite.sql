CREATE TABLE project_tags (
	project_id BIGINT NOT NULL, 
	tag_name VARCHAR(255) NOT NULL, 
	PRIMARY KEY (project_id, tag_name)
)

WITHOUT ROWID;

CREATE TABLE oner_models (
	name VARCHAR(255) NOT NULL, 
	target TEXT NOT NULL, 
	feature TEXT NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	bins VARCHAR(32) NOT NULL, 
	majority VARCHAR(255) NOT NULL, 
	num_rows BIGINT NOT NULL, 
	num_correct BIGINT NOT NULL, 
	num_majority BIGINT NOT NULL, 
	accuracy DOUBLE NOT NULL, 
	test_accuracy DOUBLE, 
	source TEXT NOT NULL, 
	fitted_at DATETIME NOT NULL, 
	PRIMARY KEY (name)
)

WITHOUT ROWID;

CREATE TABLE oner_rules (
	name VARCHAR(255) NOT NULL, 
	position INTEGER NOT NULL, 
	is_missing BOOLEAN NOT NULL, 
	value VARCHAR(255), 
	above DOUBLE, 
	up_to DOUBLE, 
	prediction VARCHAR(255) NOT NULL, 
	num_rows BIGINT NOT NULL, 
	num_correct BIGINT NOT NULL, 
	PRIMARY KEY (name, position)
)

WITHOUT ROWID;

CREATE TABLE oner_features (
	name VARCHAR(255) NOT NULL, 
	position INTEGER NOT NULL, 
	feature TEXT NOT NULL, 
	num_correct BIGINT, 
	accuracy DOUBLE, 
	left_out TEXT, 
	PRIMARY KEY (name, position)
)

WITHOUT ROWID;

CREATE TABLE oner_confusion (
	name VARCHAR(255) NOT NULL, 
	actual VARCHAR(255) NOT NULL, 
	predicted VARCHAR(255) NOT NULL, 
	num_rows BIGINT NOT NULL, 
	PRIMARY KEY (name, actual, predicted)
)

WITHOUT ROWID;

CREATE TABLE tag_singletons (
	tag VARCHAR(255) NOT NULL, 
	num_projs BIGINT NOT NULL, 
	PRIMARY KEY (tag)
)

WITHOUT ROWID;

CREATE TABLE tag_pairs (
	tag1 VARCHAR(255) NOT NULL, 
	tag2 VARCHAR(255) NOT NULL, 
	num_projs BIGINT NOT NULL, 
	PRIMARY KEY (tag1, tag2)
)

WITHOUT ROWID;

CREATE INDEX ix_tag_pairs_tag2 ON tag_pairs (tag2);

CREATE TABLE tag_triples (
	tag1 VARCHAR(255) NOT NULL, 
	tag2 VARCHAR(255) NOT NULL, 
	tag3 VARCHAR(255) NOT NULL, 
	num_projs BIGINT NOT NULL, 
	PRIMARY KEY (tag1, tag2, tag3)
)

WITHOUT ROWID;

CREATE INDEX ix_tag_triples_tag2 ON tag_triples (tag2);

CREATE INDEX ix_tag_triples_tag3 ON tag_triples (tag3);

CREATE TABLE tag_itemsets (
	itemset_id INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	tags TEXT NOT NULL, 
	num_projs BIGINT NOT NULL, 
	support DOUBLE NOT NULL, 
	is_closed BOOLEAN, 
	is_maximal BOOLEAN, 
	PRIMARY KEY (itemset_id)
);

CREATE TABLE tag_rules (
	antecedent TEXT NOT NULL, 
	consequent TEXT NOT NULL, 
	antecedent_tags TEXT NOT NULL, 
	consequent_tags TEXT NOT NULL, 
	size INTEGER NOT NULL, 
	num_projs BIGINT NOT NULL, 
	antecedent_projs BIGINT NOT NULL, 
	consequent_projs BIGINT NOT NULL, 
	support DOUBLE NOT NULL, 
	confidence DOUBLE NOT NULL, 
	added_value DOUBLE NOT NULL, 
	lift DOUBLE NOT NULL, 
	leverage DOUBLE NOT NULL, 
	conviction DOUBLE, 
	is_redundant BOOLEAN NOT NULL, 
	antecedent_id INTEGER NOT NULL, 
	consequent_id INTEGER NOT NULL, 
	improvement DOUBLE, 
	is_productive BOOLEAN, 
	PRIMARY KEY (consequent_id, antecedent_id)
)

WITHOUT ROWID;

CREATE INDEX ix_tag_rules_added_value ON tag_rules (added_value);

CREATE INDEX ix_tag_rules_antecedent ON tag_rules (antecedent_id);

CREATE TABLE tag_rule_sides (
	tag VARCHAR(255) NOT NULL, 
	itemset_id INTEGER NOT NULL, 
	PRIMARY KEY (tag, itemset_id)
)

WITHOUT ROWID;

CREATE TABLE tag_spellings (
	spelling VARCHAR(255) NOT NULL, 
	tag VARCHAR(255) NOT NULL, 
	PRIMARY KEY (spelling)
)

WITHOUT ROWID;

CREATE INDEX ix_tag_spellings_tag ON tag_spellings (tag);

CREATE TABLE tag_suggestions (
	project_id VARCHAR(255) NOT NULL, 
	tag VARCHAR(255) NOT NULL, 
	position INTEGER NOT NULL, 
	score DOUBLE NOT NULL, 
	because TEXT NOT NULL, 
	PRIMARY KEY (project_id, position)
)

WITHOUT ROWID;

CREATE TABLE tag_rule_history (
	run_id INTEGER NOT NULL, 
	antecedent_tags TEXT NOT NULL, 
	consequent_tags TEXT NOT NULL, 
	num_projs BIGINT NOT NULL, 
	antecedent_projs BIGINT NOT NULL, 
	consequent_projs BIGINT NOT NULL, 
	antecedent_id INTEGER NOT NULL, 
	consequent_id INTEGER NOT NULL, 
	PRIMARY KEY (run_id, consequent_id, antecedent_id)
)

WITHOUT ROWID;

CREATE TABLE tag_highlights (
	position INTEGER NOT NULL, 
	antecedent TEXT NOT NULL, 
	consequent TEXT NOT NULL, 
	antecedent_tags TEXT NOT NULL, 
	consequent_tags TEXT NOT NULL, 
	num_projs BIGINT NOT NULL, 
	support DOUBLE NOT NULL, 
	confidence DOUBLE NOT NULL, 
	added_value DOUBLE NOT NULL, 
	improvement DOUBLE NOT NULL, 
	p_value DOUBLE NOT NULL, 
	PRIMARY KEY (position)
);

CREATE TABLE tag_vanished_rules (
	run_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	antecedent_tags TEXT NOT NULL, 
	consequent_tags TEXT NOT NULL, 
	num_projs BIGINT NOT NULL, 
	antecedent_projs BIGINT NOT NULL, 
	consequent_projs BIGINT NOT NULL, 
	missing_tag VARCHAR(255), 
	PRIMARY KEY (run_id, position)
)

WITHOUT ROWID;

CREATE TABLE tag_weights (
	tag1 VARCHAR(255) NOT NULL, 
	tag2 VARCHAR(255) NOT NULL, 
	tag VARCHAR(255) NOT NULL, 
	weight DOUBLE NOT NULL, 
	is_reason BOOLEAN NOT NULL, 
	num_projs BIGINT NOT NULL, 
	antecedent_projs BIGINT NOT NULL, 
	consequent_projs BIGINT NOT NULL, 
	PRIMARY KEY (tag1, tag2, tag)
)

WITHOUT ROWID;

CREATE TABLE tag_related (
	tag VARCHAR(255) NOT NULL, 
	other VARCHAR(255) NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	position INTEGER NOT NULL, 
	score DOUBLE NOT NULL, 
	num_projs BIGINT NOT NULL, 
	tag_projs BIGINT NOT NULL, 
	other_projs BIGINT NOT NULL, 
	PRIMARY KEY (tag, kind, position)
)

WITHOUT ROWID;

CREATE TABLE tag_segments (
	segment_id INTEGER NOT NULL, 
	segment VARCHAR(255), 
	num_projects BIGINT NOT NULL, 
	min_count BIGINT NOT NULL, 
	num_rules BIGINT NOT NULL, 
	PRIMARY KEY (segment_id)
);

CREATE TABLE tag_segment_rules (
	segment_id INTEGER NOT NULL, 
	segment VARCHAR(255), 
	antecedent TEXT NOT NULL, 
	consequent TEXT NOT NULL, 
	antecedent_tags TEXT NOT NULL, 
	consequent_tags TEXT NOT NULL, 
	size INTEGER NOT NULL, 
	antecedent_id INTEGER NOT NULL, 
	consequent_id INTEGER NOT NULL, 
	num_projs BIGINT NOT NULL, 
	antecedent_projs BIGINT NOT NULL, 
	consequent_projs BIGINT NOT NULL, 
	support DOUBLE NOT NULL, 
	confidence DOUBLE, 
	added_value DOUBLE, 
	other_projs BIGINT NOT NULL, 
	other_antecedent_projs BIGINT NOT NULL, 
	is_frequent BOOLEAN NOT NULL, 
	is_rule BOOLEAN NOT NULL, 
	is_redundant BOOLEAN, 
	improvement DOUBLE, 
	is_productive BOOLEAN, 
	PRIMARY KEY (segment_id, consequent_id, antecedent_id)
)

WITHOUT ROWID;

CREATE TABLE tag_segment_sides (
	tag VARCHAR(255) NOT NULL, 
	itemset_id INTEGER NOT NULL, 
	PRIMARY KEY (tag, itemset_id)
)

WITHOUT ROWID;

CREATE TABLE miner_current (
	run_id INTEGER NOT NULL, 
	finished_at DATETIME NOT NULL, 
	num_projects BIGINT NOT NULL, 
	min_count BIGINT NOT NULL, 
	max_size INTEGER, 
	source TEXT NOT NULL, 
	PRIMARY KEY (run_id)
);

CREATE TABLE miner_runs (
	run_id INTEGER NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	host VARCHAR(255) NOT NULL, 
	pid INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	settings TEXT NOT NULL, 
	num_rows BIGINT, 
	num_projects BIGINT, 
	min_count BIGINT, 
	num_itemsets BIGINT, 
	num_rules BIGINT, 
	replica_lag DOUBLE, 
	has_history BOOLEAN, 
	error TEXT, 
	PRIMARY KEY (run_id)
);

CREATE TABLE miner_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT miner_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE monthly_miner_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT monthly_miner_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE monthly_tag_singletons (
    tag VARCHAR(255) NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag)
)
 WITHOUT ROWID;

CREATE TABLE monthly_tag_pairs (
    tag1 VARCHAR(255) NOT NULL, 
    tag2 VARCHAR(255) NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2)
)
 WITHOUT ROWID;

CREATE INDEX monthly_ix_tag_pairs_tag2 ON monthly_tag_pairs (tag2);

CREATE TABLE monthly_tag_triples (
    tag1 VARCHAR(255) NOT NULL, 
    tag2 VARCHAR(255) NOT NULL, 
    tag3 VARCHAR(255) NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2, tag3)
)
 WITHOUT ROWID;

CREATE INDEX monthly_ix_tag_triples_tag2 ON monthly_tag_triples (tag2);

CREATE INDEX monthly_ix_tag_triples_tag3 ON monthly_tag_triples (tag3);

CREATE TABLE monthly_tag_itemsets (
    itemset_id INTEGER NOT NULL, 
    size INTEGER NOT NULL, 
    tags TEXT NOT NULL, 
    num_projs BIGINT NOT NULL, 
    support DOUBLE NOT NULL, 
    is_closed BOOLEAN, 
    is_maximal BOOLEAN, 
    PRIMARY KEY (itemset_id)
);

CREATE TABLE monthly_tag_rules (
    antecedent TEXT NOT NULL, 
    consequent TEXT NOT NULL, 
    antecedent_tags TEXT NOT NULL, 
    consequent_tags TEXT NOT NULL, 
    size INTEGER NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    support DOUBLE NOT NULL, 
    confidence DOUBLE NOT NULL, 
    added_value DOUBLE NOT NULL, 
    lift DOUBLE NOT NULL, 
    leverage DOUBLE NOT NULL, 
    conviction DOUBLE, 
    is_redundant BOOLEAN NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, improvement DOUBLE, is_productive BOOLEAN, 
    PRIMARY KEY (consequent_id, antecedent_id)
)
 WITHOUT ROWID;

CREATE INDEX monthly_ix_tag_rules_added_value ON monthly_tag_rules (added_value);

CREATE INDEX monthly_ix_tag_rules_antecedent ON monthly_tag_rules (antecedent_id);

CREATE TABLE monthly_tag_rule_sides (
    tag VARCHAR(255) NOT NULL, 
    itemset_id INTEGER NOT NULL, 
    PRIMARY KEY (tag, itemset_id)
)
 WITHOUT ROWID;

CREATE TABLE monthly_tag_spellings (
    spelling VARCHAR(255) NOT NULL, 
    tag VARCHAR(255) NOT NULL, 
    PRIMARY KEY (spelling)
)
 WITHOUT ROWID;

CREATE INDEX monthly_ix_tag_spellings_tag ON monthly_tag_spellings (tag);

CREATE TABLE monthly_tag_suggestions (
    project_id VARCHAR(255) NOT NULL, 
    tag VARCHAR(255) NOT NULL, 
    position INTEGER NOT NULL, 
    score DOUBLE NOT NULL, 
    because TEXT NOT NULL, 
    PRIMARY KEY (project_id, position)
)
 WITHOUT ROWID;

CREATE TABLE monthly_tag_rule_history (
    run_id INTEGER NOT NULL, 
    antecedent_tags TEXT NOT NULL, 
    consequent_tags TEXT NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    PRIMARY KEY (run_id, consequent_id, antecedent_id)
)
 WITHOUT ROWID;

CREATE TABLE monthly_miner_current (
    run_id INTEGER NOT NULL, 
    finished_at DATETIME NOT NULL, 
    num_projects BIGINT NOT NULL, 
    min_count BIGINT NOT NULL, 
    max_size INTEGER, 
    source TEXT NOT NULL, 
    PRIMARY KEY (run_id)
);

CREATE TABLE monthly_miner_runs (
    run_id INTEGER NOT NULL, 
    status VARCHAR(16) NOT NULL, 
    started_at DATETIME NOT NULL, 
    finished_at DATETIME, 
    host VARCHAR(255) NOT NULL, 
    pid INTEGER NOT NULL, 
    source TEXT NOT NULL, 
    settings TEXT NOT NULL, 
    num_rows BIGINT, 
    num_projects BIGINT, 
    min_count BIGINT, 
    num_itemsets BIGINT, 
    num_rules BIGINT, 
    replica_lag DOUBLE, 
    has_history BOOLEAN, 
    error TEXT, 
    PRIMARY KEY (run_id)
);

CREATE TABLE monthly_tag_highlights (
    position INTEGER NOT NULL, 
    antecedent TEXT NOT NULL, 
    consequent TEXT NOT NULL, 
    antecedent_tags TEXT NOT NULL, 
    consequent_tags TEXT NOT NULL, 
    num_projs BIGINT NOT NULL, 
    support DOUBLE NOT NULL, 
    confidence DOUBLE NOT NULL, 
    added_value DOUBLE NOT NULL, 
    improvement DOUBLE NOT NULL, 
    p_value DOUBLE NOT NULL, 
    PRIMARY KEY (position)
);

CREATE TABLE monthly_tag_vanished_rules (
    run_id INTEGER NOT NULL, 
    position INTEGER NOT NULL, 
    antecedent_tags TEXT NOT NULL, 
    consequent_tags TEXT NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    missing_tag VARCHAR(255), 
    PRIMARY KEY (run_id, position)
)
 WITHOUT ROWID;

CREATE TABLE monthly_tag_weights (
    tag1 VARCHAR(255) NOT NULL, 
    tag2 VARCHAR(255) NOT NULL, 
    tag VARCHAR(255) NOT NULL, 
    weight DOUBLE NOT NULL, 
    is_reason BOOLEAN NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2, tag)
)
 WITHOUT ROWID;

CREATE TABLE monthly_tag_related (
    tag VARCHAR(255) NOT NULL, 
    other VARCHAR(255) NOT NULL, 
    kind VARCHAR(16) NOT NULL, 
    position INTEGER NOT NULL, 
    score DOUBLE NOT NULL, 
    num_projs BIGINT NOT NULL, 
    tag_projs BIGINT NOT NULL, 
    other_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag, kind, position)
)
 WITHOUT ROWID;

CREATE TABLE monthly_tag_segments (
    segment_id INTEGER NOT NULL, 
    segment VARCHAR(255), 
    num_projects BIGINT NOT NULL, 
    min_count BIGINT NOT NULL, 
    num_rules BIGINT NOT NULL, 
    PRIMARY KEY (segment_id)
);

CREATE TABLE monthly_tag_segment_rules (
    segment_id INTEGER NOT NULL, 
    segment VARCHAR(255), 
    antecedent TEXT NOT NULL, 
    consequent TEXT NOT NULL, 
    antecedent_tags TEXT NOT NULL, 
    consequent_tags TEXT NOT NULL, 
    size INTEGER NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    support DOUBLE NOT NULL, 
    confidence DOUBLE, 
    added_value DOUBLE, 
    other_projs BIGINT NOT NULL, 
    other_antecedent_projs BIGINT NOT NULL, 
    is_frequent BOOLEAN NOT NULL, 
    is_rule BOOLEAN NOT NULL, 
    is_redundant BOOLEAN, 
    improvement DOUBLE, 
    is_productive BOOLEAN, 
    PRIMARY KEY (segment_id, consequent_id, antecedent_id)
)
 WITHOUT ROWID;

CREATE TABLE monthly_tag_segment_sides (
    tag VARCHAR(255) NOT NULL, 
    itemset_id INTEGER NOT NULL, 
    PRIMARY KEY (tag, itemset_id)
)
 WITHOUT ROWID;

INSERT INTO miner_version (version_num) VALUES ('0003');

INSERT INTO monthly_miner_version (version_num) VALUES ('0003');
