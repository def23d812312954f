CREATE TABLE miner_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT miner_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE project_tags (
    project_id BIGINT NOT NULL COMMENT 'the project',
    tag_name VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'one of its tags',
    PRIMARY KEY (project_id, tag_name)
)COMMENT='miner: the tags to mine, one row for each tag of a project' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE tag_singletons (
    tag VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag, in its commonest spelling',
    num_projs BIGINT NOT NULL COMMENT 'projects that have the tag',
    PRIMARY KEY (tag)
)COMMENT='miner: frequent tags' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE tag_pairs (
    tag1 VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag in alphabetical order',
    tag2 VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag',
    num_projs BIGINT NOT NULL COMMENT 'projects that have both',
    PRIMARY KEY (tag1, tag2)
)COMMENT='miner: frequent pairs of tags' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE INDEX ix_tag_pairs_tag2 ON tag_pairs (tag2);

CREATE TABLE tag_triples (
    tag1 VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag in alphabetical order',
    tag2 VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag',
    tag3 VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'third tag',
    num_projs BIGINT NOT NULL COMMENT 'projects that have all three',
    PRIMARY KEY (tag1, tag2, tag3)
)COMMENT='miner: frequent triples of tags' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE INDEX ix_tag_triples_tag2 ON tag_triples (tag2);

CREATE INDEX ix_tag_triples_tag3 ON tag_triples (tag3);

CREATE TABLE tag_itemsets (
    itemset_id INTEGER NOT NULL COMMENT 'place in alphabetical order, new each run',
    size INTEGER NOT NULL COMMENT 'number of tags',
    tags TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'JSON array, in alphabetical order',
    num_projs BIGINT NOT NULL COMMENT 'projects that have all the tags',
    support DOUBLE NOT NULL COMMENT 'num_projs as a share of all projects',
    is_closed BOOL COMMENT 'no superset has this count; NULL: not counted',
    is_maximal BOOL COMMENT 'no superset is frequent; NULL: not counted',
    PRIMARY KEY (itemset_id)
)COMMENT='miner: frequent sets of tags, of every size' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE tag_rules (
    antecedent TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, joined with commas',
    consequent TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, joined with commas',
    antecedent_tags TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array',
    consequent_tags TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array',
    size INTEGER NOT NULL COMMENT 'number of tags on both sides',
    num_projs BIGINT NOT NULL COMMENT 'projects that have both sides',
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that have the antecedent',
    consequent_projs BIGINT NOT NULL COMMENT 'projects that have the consequent',
    support DOUBLE NOT NULL COMMENT 'S: num_projs as a share of all projects',
    confidence DOUBLE NOT NULL COMMENT 'C: num_projs / antecedent_projs',
    added_value DOUBLE NOT NULL COMMENT 'AV: C minus the share of projects with the consequent. Large and positive: a useful rule. Near zero: says nothing. Negative: the tags repel',
    lift DOUBLE NOT NULL COMMENT 'C over the share of projects with the consequent',
    leverage DOUBLE NOT NULL COMMENT 'S minus the S of independent sides',
    conviction DOUBLE COMMENT 'expected misses over misses; NULL: infinite',
    is_redundant BOOL NOT NULL COMMENT 'a more general rule is at least as confident',
    antecedent_id INTEGER NOT NULL COMMENT 'itemset_id of the antecedent',
    consequent_id INTEGER NOT NULL COMMENT 'itemset_id of the consequent',
    PRIMARY KEY (consequent_id, antecedent_id)
)COMMENT='miner: rules: projects with the antecedent tend to have the consequent' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE INDEX ix_tag_rules_added_value ON tag_rules (added_value);

CREATE INDEX ix_tag_rules_antecedent ON tag_rules (antecedent_id);

CREATE TABLE tag_rule_sides (
    tag VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a tag',
    itemset_id INTEGER NOT NULL COMMENT 'an antecedent_id or consequent_id that has it',
    PRIMARY KEY (tag, itemset_id)
)COMMENT='miner: the tags of each side of a rule, for finding the rules about a tag' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE tag_spellings (
    spelling VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'exactly as in the source',
    tag VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'as in the result tables',
    PRIMARY KEY (spelling)
)COMMENT='miner: every source spelling of each frequent tag' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE INDEX ix_tag_spellings_tag ON tag_spellings (tag);

CREATE TABLE tag_suggestions (
    project_id VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the project, as text',
    tag VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag to add',
    `position` INTEGER NOT NULL COMMENT '1 for the best suggestion of the project',
    score DOUBLE NOT NULL COMMENT 'what the suggestions are ranked by',
    because TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'antecedent of the strongest rule for the tag',
    PRIMARY KEY (project_id, `position`)
)COMMENT='miner: tags that a project lacks and most likely deserves' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE tag_rule_history (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs',
    antecedent_tags TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array',
    consequent_tags TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array',
    num_projs BIGINT NOT NULL COMMENT 'projects that had both sides',
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that had the antecedent',
    consequent_projs BIGINT NOT NULL COMMENT 'projects that had the consequent',
    antecedent_id INTEGER NOT NULL COMMENT 'identifies the antecedent within the run',
    consequent_id INTEGER NOT NULL COMMENT 'identifies the consequent within the run',
    PRIMARY KEY (run_id, consequent_id, antecedent_id)
)COMMENT='miner: the rules of the last runs' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE miner_current (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs',
    finished_at DATETIME NOT NULL COMMENT 'when it was published, in UTC',
    num_projects BIGINT NOT NULL COMMENT 'N: projects with at least one tag',
    min_count BIGINT NOT NULL COMMENT 'projects that make an itemset frequent',
    max_size INTEGER COMMENT 'the size limit; NULL: none',
    source TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read',
    PRIMARY KEY (run_id)
)COMMENT='miner: one row, for the published results' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE miner_runs (
    run_id INTEGER NOT NULL COMMENT 'rises with each run' AUTO_INCREMENT,
    status VARCHAR(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'running, succeeded or failed',
    started_at DATETIME NOT NULL COMMENT 'in UTC',
    finished_at DATETIME COMMENT 'in UTC; NULL while running',
    host VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the machine that ran it',
    pid INTEGER NOT NULL COMMENT 'its process there',
    source TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read',
    settings TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'JSON object of the source and the options',
    num_rows BIGINT COMMENT 'rows read from the source',
    num_projects BIGINT COMMENT 'N: projects with at least one tag',
    min_count BIGINT COMMENT 'projects that made an itemset frequent',
    num_itemsets BIGINT COMMENT 'frequent itemsets of every size',
    num_rules BIGINT COMMENT 'rules stored',
    replica_lag DOUBLE COMMENT 'seconds that a replica source was behind',
    has_history BOOL COMMENT 'its rules are in tag_rule_history',
    error TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin COMMENT 'why it failed',
    PRIMARY KEY (run_id)
)COMMENT='miner: one row for each run, failed ones too' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

INSERT INTO miner_version (version_num) VALUES ('0001') RETURNING miner_version.version_num;

CREATE TABLE oner_models (
    name VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model',
    target TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the column that it predicts',
    feature TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the column that it predicts from',
    kind VARCHAR(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'text, number (cut into intervals) or flag (two numbers)',
    bins VARCHAR(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'how numbers were cut',
    majority VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the commonest class, predicted where no rule applies',
    num_rows BIGINT NOT NULL COMMENT 'training rows',
    num_correct BIGINT NOT NULL COMMENT 'training rows that it predicts',
    num_majority BIGINT NOT NULL COMMENT 'training rows of the commonest class',
    accuracy DOUBLE NOT NULL COMMENT 'num_correct / num_rows',
    test_accuracy DOUBLE COMMENT 'the same on test rows; NULL: no test',
    source TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read',
    fitted_at DATETIME NOT NULL COMMENT 'in UTC',
    PRIMARY KEY (name)
)COMMENT='miner: OneR models: the one feature that best predicts a class' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE oner_rules (
    name VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model in oner_models',
    `position` INTEGER NOT NULL COMMENT 'from 1, in the order of the values',
    is_missing BOOL NOT NULL COMMENT 'this is the rule for a missing value',
    value VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin COMMENT 'the value of a text or a flag',
    above DOUBLE COMMENT 'an interval''s lower end, excluded; NULL: none',
    up_to DOUBLE COMMENT 'an interval''s upper end, included; NULL: none',
    prediction VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the commonest class of these rows',
    num_rows BIGINT NOT NULL COMMENT 'training rows with the value',
    num_correct BIGINT NOT NULL COMMENT 'those of the predicted class',
    PRIMARY KEY (name, `position`)
)COMMENT='miner: what each value of a model''s feature predicts' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE oner_features (
    name VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model in oner_models',
    `position` INTEGER NOT NULL COMMENT 'from 1, in the order of the source''s columns',
    feature TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the column',
    num_correct BIGINT COMMENT 'training rows that it predicts',
    accuracy DOUBLE COMMENT 'num_correct as a share of all training rows',
    left_out TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin COMMENT 'why it could not be chosen; NULL: it could',
    PRIMARY KEY (name, `position`)
)COMMENT='miner: how well each feature would have predicted the class' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

CREATE TABLE oner_confusion (
    name VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model in oner_models',
    actual VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the class of the rows',
    predicted VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what the model predicts for them',
    num_rows BIGINT NOT NULL COMMENT 'test rows',
    PRIMARY KEY (name, actual, predicted)
)COMMENT='miner: a model''s test rows, by their class and its prediction' ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4;

UPDATE miner_version SET version_num='0002' WHERE miner_version.version_num = '0001';
