CREATE TABLE miner_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT miner_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE project_tags (
    project_id BIGINT NOT NULL COMMENT 'the project', 
    tag_name VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'one of its tags', 
    PRIMARY KEY (project_id, tag_name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the tags to mine, one row for each tag of a project';

CREATE TABLE tag_singletons (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag, in its commonest spelling', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have the tag', 
    PRIMARY KEY (tag)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent tags';

CREATE TABLE tag_pairs (
    tag1 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag in alphabetical order', 
    tag2 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both', 
    PRIMARY KEY (tag1, tag2)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent pairs of tags';

CREATE INDEX ix_tag_pairs_tag2 ON tag_pairs (tag2);

CREATE TABLE tag_triples (
    tag1 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag in alphabetical order', 
    tag2 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag', 
    tag3 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'third tag', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have all three', 
    PRIMARY KEY (tag1, tag2, tag3)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent triples of tags';

CREATE INDEX ix_tag_triples_tag2 ON tag_triples (tag2);

CREATE INDEX ix_tag_triples_tag3 ON tag_triples (tag3);

CREATE TABLE tag_itemsets (
    itemset_id INTEGER NOT NULL COMMENT 'place in alphabetical order, new each run', 
    size INTEGER NOT NULL COMMENT 'number of tags', 
    tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'JSON array, in alphabetical order', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have all the tags', 
    support DOUBLE NOT NULL COMMENT 'num_projs as a share of all projects', 
    is_closed BOOL COMMENT 'no superset has this count; NULL: not counted', 
    is_maximal BOOL COMMENT 'no superset is frequent; NULL: not counted', 
    PRIMARY KEY (itemset_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent sets of tags, of every size';

CREATE TABLE tag_rules (
    antecedent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, joined with commas', 
    consequent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, joined with commas', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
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
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: rules: projects with the antecedent tend to have the consequent';

CREATE INDEX ix_tag_rules_added_value ON tag_rules (added_value);

CREATE INDEX ix_tag_rules_antecedent ON tag_rules (antecedent_id);

CREATE TABLE tag_rule_sides (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a tag', 
    itemset_id INTEGER NOT NULL COMMENT 'an antecedent_id or consequent_id that has it', 
    PRIMARY KEY (tag, itemset_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the tags of each side of a rule, for finding the rules about a tag';

CREATE TABLE tag_spellings (
    spelling VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'exactly as in the source', 
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'as in the result tables', 
    PRIMARY KEY (spelling)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: every source spelling of each frequent tag';

CREATE INDEX ix_tag_spellings_tag ON tag_spellings (tag);

CREATE TABLE tag_suggestions (
    project_id VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the project, as text', 
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag to add', 
    `position` INTEGER NOT NULL COMMENT '1 for the best suggestion of the project', 
    score DOUBLE NOT NULL COMMENT 'what the suggestions are ranked by', 
    because TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'antecedent of the strongest rule for the tag', 
    PRIMARY KEY (project_id, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: tags that a project lacks and most likely deserves';

CREATE TABLE tag_rule_history (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
    num_projs BIGINT NOT NULL COMMENT 'projects that had both sides', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that had the antecedent', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that had the consequent', 
    antecedent_id INTEGER NOT NULL COMMENT 'identifies the antecedent within the run', 
    consequent_id INTEGER NOT NULL COMMENT 'identifies the consequent within the run', 
    PRIMARY KEY (run_id, consequent_id, antecedent_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the rules of the last runs';

CREATE TABLE miner_current (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs', 
    finished_at DATETIME NOT NULL COMMENT 'when it was published, in UTC', 
    num_projects BIGINT NOT NULL COMMENT 'N: projects with at least one tag', 
    min_count BIGINT NOT NULL COMMENT 'projects that make an itemset frequent', 
    max_size INTEGER COMMENT 'the size limit; NULL: none', 
    source TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read', 
    PRIMARY KEY (run_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: one row, for the published results';

CREATE TABLE miner_runs (
    run_id INTEGER NOT NULL COMMENT 'rises with each run' AUTO_INCREMENT, 
    status VARCHAR(16) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'running, succeeded or failed', 
    started_at DATETIME NOT NULL COMMENT 'in UTC', 
    finished_at DATETIME COMMENT 'in UTC; NULL while running', 
    host VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the machine that ran it', 
    pid INTEGER NOT NULL COMMENT 'its process there', 
    source TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read', 
    settings TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'JSON object of the source and the options', 
    num_rows BIGINT COMMENT 'rows read from the source', 
    num_projects BIGINT COMMENT 'N: projects with at least one tag', 
    min_count BIGINT COMMENT 'projects that made an itemset frequent', 
    num_itemsets BIGINT COMMENT 'frequent itemsets of every size', 
    num_rules BIGINT COMMENT 'rules stored', 
    replica_lag DOUBLE COMMENT 'seconds that a replica source was behind', 
    has_history BOOL COMMENT 'its rules are in tag_rule_history', 
    error TEXT COLLATE utf8mb4_nopad_bin COMMENT 'why it failed', 
    PRIMARY KEY (run_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: one row for each run, failed ones too';

CREATE TABLE oner_models (
    name VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model', 
    target TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the column that it predicts', 
    feature TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the column that it predicts from', 
    kind VARCHAR(16) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'text, number (cut into intervals) or flag (two numbers)', 
    bins VARCHAR(32) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'how numbers were cut', 
    majority VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the commonest class, predicted where no rule applies', 
    num_rows BIGINT NOT NULL COMMENT 'training rows', 
    num_correct BIGINT NOT NULL COMMENT 'training rows that it predicts', 
    num_majority BIGINT NOT NULL COMMENT 'training rows of the commonest class', 
    accuracy DOUBLE NOT NULL COMMENT 'num_correct / num_rows', 
    test_accuracy DOUBLE COMMENT 'the same on test rows; NULL: no test', 
    source TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read', 
    fitted_at DATETIME NOT NULL COMMENT 'in UTC', 
    PRIMARY KEY (name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: OneR models: the one feature that best predicts a class';

CREATE TABLE oner_rules (
    name VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model in oner_models', 
    `position` INTEGER NOT NULL COMMENT 'from 1, in the order of the values', 
    is_missing BOOL NOT NULL COMMENT 'this is the rule for a missing value', 
    value VARCHAR(255) COLLATE utf8mb4_nopad_bin COMMENT 'the value of a text or a flag', 
    above DOUBLE COMMENT 'an interval''s lower end, excluded; NULL: none', 
    up_to DOUBLE COMMENT 'an interval''s upper end, included; NULL: none', 
    prediction VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the commonest class of these rows', 
    num_rows BIGINT NOT NULL COMMENT 'training rows with the value', 
    num_correct BIGINT NOT NULL COMMENT 'those of the predicted class', 
    PRIMARY KEY (name, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: what each value of a model''s feature predicts';

CREATE TABLE oner_features (
    name VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model in oner_models', 
    `position` INTEGER NOT NULL COMMENT 'from 1, in the order of the source''s columns', 
    feature TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the column', 
    num_correct BIGINT COMMENT 'training rows that it predicts', 
    accuracy DOUBLE COMMENT 'num_correct as a share of all training rows', 
    left_out TEXT COLLATE utf8mb4_nopad_bin COMMENT 'why it could not be chosen; NULL: it could', 
    PRIMARY KEY (name, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: how well each feature would have predicted the class';

CREATE TABLE oner_confusion (
    name VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the model in oner_models', 
    actual VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the class of the rows', 
    predicted VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what the model predicts for them', 
    num_rows BIGINT NOT NULL COMMENT 'test rows', 
    PRIMARY KEY (name, actual, predicted)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: a model''s test rows, by their class and its prediction';

CREATE TABLE tag_highlights (
    `position` INTEGER NOT NULL COMMENT '1 for the highest improvement', 
    antecedent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, joined with commas', 
    consequent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, joined with commas', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both sides', 
    support DOUBLE NOT NULL COMMENT 'S, as in tag_rules', 
    confidence DOUBLE NOT NULL COMMENT 'C, as in tag_rules', 
    added_value DOUBLE NOT NULL COMMENT 'AV, as in tag_rules', 
    improvement DOUBLE NOT NULL COMMENT 'C minus the highest C of a more general rule', 
    p_value DOUBLE NOT NULL COMMENT 'of Fisher''s one-sided test of the two sides, uncorrected', 
    PRIMARY KEY (`position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the first 100 highlights: productive rules that each bring a new consequent';

CREATE TABLE tag_vanished_rules (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs that lacks the rule', 
    `position` INTEGER NOT NULL COMMENT 'from 1 in each run', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as in the run before', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as in the run before', 
    num_projs BIGINT NOT NULL COMMENT 'projects that had both sides', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that had the antecedent', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that had the consequent', 
    missing_tag VARCHAR(255) COLLATE utf8mb4_nopad_bin COMMENT 'one of its tags that no project had', 
    PRIMARY KEY (run_id, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the counts, in each of the last runs, of the rules that it lost from the run before';

CREATE TABLE tag_weights (
    tag1 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag of the antecedent; empty: the constant, which every project has', 
    tag2 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag, in alphabetical order; empty: there is none', 
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag that is scored', 
    weight DOUBLE NOT NULL COMMENT 'what the antecedent adds to the score', 
    is_reason BOOL NOT NULL COMMENT 'the rule has a positive AV and passes the filters of the run', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have the antecedent and the tag', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that have the antecedent', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that have the tag', 
    PRIMARY KEY (tag1, tag2, tag)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the model behind suggestions: a tag scores the sum of the weights of the antecedents that a project has';

CREATE TABLE tag_related (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a frequent tag', 
    other VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a tag that is related to it', 
    kind VARCHAR(16) NOT NULL COMMENT 'together, broader, narrower or alike', 
    `position` INTEGER NOT NULL COMMENT '1 for the best of its tag and kind', 
    score DOUBLE NOT NULL COMMENT 'what the kind is ranked by', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both', 
    tag_projs BIGINT NOT NULL COMMENT 'projects that have the tag', 
    other_projs BIGINT NOT NULL COMMENT 'projects that have the other', 
    PRIMARY KEY (tag, kind, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the tags that are most related to each frequent tag';

CREATE TABLE tag_segments (
    segment_id INTEGER NOT NULL COMMENT 'from 1, new each run', 
    segment VARCHAR(255) COLLATE utf8mb4_nopad_bin COMMENT 'the value or the period; NULL: the rows with none', 
    num_projects BIGINT NOT NULL COMMENT 'N: projects with a row in the segment', 
    min_count BIGINT NOT NULL COMMENT 'projects that make an itemset frequent there', 
    num_rules BIGINT NOT NULL COMMENT 'rules that hold there', 
    PRIMARY KEY (segment_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the segments of --by, in order, and periods in the order of time';

CREATE TABLE tag_segment_rules (
    segment_id INTEGER NOT NULL COMMENT 'the segment in tag_segments', 
    segment VARCHAR(255) COLLATE utf8mb4_nopad_bin COMMENT 'its name', 
    antecedent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, joined with commas', 
    consequent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, joined with commas', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
    size INTEGER NOT NULL COMMENT 'number of tags on both sides', 
    antecedent_id INTEGER NOT NULL COMMENT 'the antecedent in tag_segment_sides', 
    consequent_id INTEGER NOT NULL COMMENT 'the consequent in tag_segment_sides', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both sides there', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that have the antecedent there', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that have the consequent there', 
    support DOUBLE NOT NULL COMMENT 'S in the segment', 
    confidence DOUBLE COMMENT 'C; NULL: no project has the antecedent', 
    added_value DOUBLE COMMENT 'AV; NULL: as for C', 
    other_projs BIGINT NOT NULL COMMENT 'projects with both sides and no row there', 
    other_antecedent_projs BIGINT NOT NULL COMMENT 'the same for the antecedent', 
    is_frequent BOOL NOT NULL COMMENT 'num_projs reaches the min_count of the segment', 
    is_rule BOOL NOT NULL COMMENT 'it is frequent there, and confident enough', 
    is_redundant BOOL COMMENT 'as in tag_rules; NULL: no rule there', 
    improvement DOUBLE COMMENT 'as in tag_rules; NULL: no rule there', 
    is_productive BOOL COMMENT 'as in tag_rules; NULL: no rule there', 
    PRIMARY KEY (segment_id, consequent_id, antecedent_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: each rule of the whole or of any segment, counted in every segment';

CREATE TABLE tag_segment_sides (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a tag', 
    itemset_id INTEGER NOT NULL COMMENT 'an antecedent_id or consequent_id that has it', 
    PRIMARY KEY (tag, itemset_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the tags of each side of a rule in tag_segment_rules';

ALTER TABLE tag_rules ADD COLUMN improvement DOUBLE COMMENT 'C minus the highest C of a more general rule; NULL: from before this column';

ALTER TABLE tag_rules ADD COLUMN is_productive BOOL COMMENT 'each tag on the left adds more than chance does; NULL: from before this column';

INSERT INTO miner_version (version_num) VALUES ('0003');

CREATE TABLE monthly_miner_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT monthly_miner_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE monthly_tag_singletons (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag, in its commonest spelling', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have the tag', 
    PRIMARY KEY (tag)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent tags';

CREATE TABLE monthly_tag_pairs (
    tag1 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag in alphabetical order', 
    tag2 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both', 
    PRIMARY KEY (tag1, tag2)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent pairs of tags';

CREATE INDEX monthly_ix_tag_pairs_tag2 ON monthly_tag_pairs (tag2);

CREATE TABLE monthly_tag_triples (
    tag1 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag in alphabetical order', 
    tag2 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag', 
    tag3 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'third tag', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have all three', 
    PRIMARY KEY (tag1, tag2, tag3)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent triples of tags';

CREATE INDEX monthly_ix_tag_triples_tag2 ON monthly_tag_triples (tag2);

CREATE INDEX monthly_ix_tag_triples_tag3 ON monthly_tag_triples (tag3);

CREATE TABLE monthly_tag_itemsets (
    itemset_id INTEGER NOT NULL COMMENT 'place in alphabetical order, new each run', 
    size INTEGER NOT NULL COMMENT 'number of tags', 
    tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'JSON array, in alphabetical order', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have all the tags', 
    support DOUBLE NOT NULL COMMENT 'num_projs as a share of all projects', 
    is_closed BOOL COMMENT 'no superset has this count; NULL: not counted', 
    is_maximal BOOL COMMENT 'no superset is frequent; NULL: not counted', 
    PRIMARY KEY (itemset_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: frequent sets of tags, of every size';

CREATE TABLE monthly_tag_rules (
    antecedent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, joined with commas', 
    consequent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, joined with commas', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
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
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: rules: projects with the antecedent tend to have the consequent';

CREATE INDEX monthly_ix_tag_rules_added_value ON monthly_tag_rules (added_value);

CREATE INDEX monthly_ix_tag_rules_antecedent ON monthly_tag_rules (antecedent_id);

CREATE TABLE monthly_tag_rule_sides (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a tag', 
    itemset_id INTEGER NOT NULL COMMENT 'an antecedent_id or consequent_id that has it', 
    PRIMARY KEY (tag, itemset_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the tags of each side of a rule, for finding the rules about a tag';

CREATE TABLE monthly_tag_spellings (
    spelling VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'exactly as in the source', 
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'as in the result tables', 
    PRIMARY KEY (spelling)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: every source spelling of each frequent tag';

CREATE INDEX monthly_ix_tag_spellings_tag ON monthly_tag_spellings (tag);

CREATE TABLE monthly_tag_suggestions (
    project_id VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the project, as text', 
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag to add', 
    `position` INTEGER NOT NULL COMMENT '1 for the best suggestion of the project', 
    score DOUBLE NOT NULL COMMENT 'what the suggestions are ranked by', 
    because TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'antecedent of the strongest rule for the tag', 
    PRIMARY KEY (project_id, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: tags that a project lacks and most likely deserves';

CREATE TABLE monthly_tag_rule_history (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
    num_projs BIGINT NOT NULL COMMENT 'projects that had both sides', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that had the antecedent', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that had the consequent', 
    antecedent_id INTEGER NOT NULL COMMENT 'identifies the antecedent within the run', 
    consequent_id INTEGER NOT NULL COMMENT 'identifies the consequent within the run', 
    PRIMARY KEY (run_id, consequent_id, antecedent_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the rules of the last runs';

CREATE TABLE monthly_miner_current (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs', 
    finished_at DATETIME NOT NULL COMMENT 'when it was published, in UTC', 
    num_projects BIGINT NOT NULL COMMENT 'N: projects with at least one tag', 
    min_count BIGINT NOT NULL COMMENT 'projects that make an itemset frequent', 
    max_size INTEGER COMMENT 'the size limit; NULL: none', 
    source TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read', 
    PRIMARY KEY (run_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: one row, for the published results';

CREATE TABLE monthly_miner_runs (
    run_id INTEGER NOT NULL COMMENT 'rises with each run' AUTO_INCREMENT, 
    status VARCHAR(16) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'running, succeeded or failed', 
    started_at DATETIME NOT NULL COMMENT 'in UTC', 
    finished_at DATETIME COMMENT 'in UTC; NULL while running', 
    host VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the machine that ran it', 
    pid INTEGER NOT NULL COMMENT 'its process there', 
    source TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'what was read', 
    settings TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'JSON object of the source and the options', 
    num_rows BIGINT COMMENT 'rows read from the source', 
    num_projects BIGINT COMMENT 'N: projects with at least one tag', 
    min_count BIGINT COMMENT 'projects that made an itemset frequent', 
    num_itemsets BIGINT COMMENT 'frequent itemsets of every size', 
    num_rules BIGINT COMMENT 'rules stored', 
    replica_lag DOUBLE COMMENT 'seconds that a replica source was behind', 
    has_history BOOL COMMENT 'its rules are in tag_rule_history', 
    error TEXT COLLATE utf8mb4_nopad_bin COMMENT 'why it failed', 
    PRIMARY KEY (run_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: one row for each run, failed ones too';

CREATE TABLE monthly_tag_highlights (
    `position` INTEGER NOT NULL COMMENT '1 for the highest improvement', 
    antecedent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, joined with commas', 
    consequent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, joined with commas', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both sides', 
    support DOUBLE NOT NULL COMMENT 'S, as in tag_rules', 
    confidence DOUBLE NOT NULL COMMENT 'C, as in tag_rules', 
    added_value DOUBLE NOT NULL COMMENT 'AV, as in tag_rules', 
    improvement DOUBLE NOT NULL COMMENT 'C minus the highest C of a more general rule', 
    p_value DOUBLE NOT NULL COMMENT 'of Fisher''s one-sided test of the two sides, uncorrected', 
    PRIMARY KEY (`position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the first 100 highlights: productive rules that each bring a new consequent';

CREATE TABLE monthly_tag_vanished_rules (
    run_id INTEGER NOT NULL COMMENT 'the run in miner_runs that lacks the rule', 
    `position` INTEGER NOT NULL COMMENT 'from 1 in each run', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as in the run before', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as in the run before', 
    num_projs BIGINT NOT NULL COMMENT 'projects that had both sides', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that had the antecedent', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that had the consequent', 
    missing_tag VARCHAR(255) COLLATE utf8mb4_nopad_bin COMMENT 'one of its tags that no project had', 
    PRIMARY KEY (run_id, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the counts, in each of the last runs, of the rules that it lost from the run before';

CREATE TABLE monthly_tag_weights (
    tag1 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'first tag of the antecedent; empty: the constant, which every project has', 
    tag2 VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'second tag, in alphabetical order; empty: there is none', 
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tag that is scored', 
    weight DOUBLE NOT NULL COMMENT 'what the antecedent adds to the score', 
    is_reason BOOL NOT NULL COMMENT 'the rule has a positive AV and passes the filters of the run', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have the antecedent and the tag', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that have the antecedent', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that have the tag', 
    PRIMARY KEY (tag1, tag2, tag)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the model behind suggestions: a tag scores the sum of the weights of the antecedents that a project has';

CREATE TABLE monthly_tag_related (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a frequent tag', 
    other VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a tag that is related to it', 
    kind VARCHAR(16) NOT NULL COMMENT 'together, broader, narrower or alike', 
    `position` INTEGER NOT NULL COMMENT '1 for the best of its tag and kind', 
    score DOUBLE NOT NULL COMMENT 'what the kind is ranked by', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both', 
    tag_projs BIGINT NOT NULL COMMENT 'projects that have the tag', 
    other_projs BIGINT NOT NULL COMMENT 'projects that have the other', 
    PRIMARY KEY (tag, kind, `position`)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the tags that are most related to each frequent tag';

CREATE TABLE monthly_tag_segments (
    segment_id INTEGER NOT NULL COMMENT 'from 1, new each run', 
    segment VARCHAR(255) COLLATE utf8mb4_nopad_bin COMMENT 'the value or the period; NULL: the rows with none', 
    num_projects BIGINT NOT NULL COMMENT 'N: projects with a row in the segment', 
    min_count BIGINT NOT NULL COMMENT 'projects that make an itemset frequent there', 
    num_rules BIGINT NOT NULL COMMENT 'rules that hold there', 
    PRIMARY KEY (segment_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the segments of --by, in order, and periods in the order of time';

CREATE TABLE monthly_tag_segment_rules (
    segment_id INTEGER NOT NULL COMMENT 'the segment in tag_segments', 
    segment VARCHAR(255) COLLATE utf8mb4_nopad_bin COMMENT 'its name', 
    antecedent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, joined with commas', 
    consequent TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, joined with commas', 
    antecedent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the left, as a JSON array', 
    consequent_tags TEXT COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'the tags on the right, as a JSON array', 
    size INTEGER NOT NULL COMMENT 'number of tags on both sides', 
    antecedent_id INTEGER NOT NULL COMMENT 'the antecedent in tag_segment_sides', 
    consequent_id INTEGER NOT NULL COMMENT 'the consequent in tag_segment_sides', 
    num_projs BIGINT NOT NULL COMMENT 'projects that have both sides there', 
    antecedent_projs BIGINT NOT NULL COMMENT 'projects that have the antecedent there', 
    consequent_projs BIGINT NOT NULL COMMENT 'projects that have the consequent there', 
    support DOUBLE NOT NULL COMMENT 'S in the segment', 
    confidence DOUBLE COMMENT 'C; NULL: no project has the antecedent', 
    added_value DOUBLE COMMENT 'AV; NULL: as for C', 
    other_projs BIGINT NOT NULL COMMENT 'projects with both sides and no row there', 
    other_antecedent_projs BIGINT NOT NULL COMMENT 'the same for the antecedent', 
    is_frequent BOOL NOT NULL COMMENT 'num_projs reaches the min_count of the segment', 
    is_rule BOOL NOT NULL COMMENT 'it is frequent there, and confident enough', 
    is_redundant BOOL COMMENT 'as in tag_rules; NULL: no rule there', 
    improvement DOUBLE COMMENT 'as in tag_rules; NULL: no rule there', 
    is_productive BOOL COMMENT 'as in tag_rules; NULL: no rule there', 
    PRIMARY KEY (segment_id, consequent_id, antecedent_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: each rule of the whole or of any segment, counted in every segment';

CREATE TABLE monthly_tag_segment_sides (
    tag VARCHAR(255) COLLATE utf8mb4_nopad_bin NOT NULL COMMENT 'a tag', 
    itemset_id INTEGER NOT NULL COMMENT 'an antecedent_id or consequent_id that has it', 
    PRIMARY KEY (tag, itemset_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COMMENT='miner: the tags of each side of a rule in tag_segment_rules';

ALTER TABLE monthly_tag_rules ADD COLUMN improvement DOUBLE COMMENT 'C minus the highest C of a more general rule; NULL: from before this column';

ALTER TABLE monthly_tag_rules ADD COLUMN is_productive BOOL COMMENT 'each tag on the left adds more than chance does; NULL: from before this column';

INSERT INTO monthly_miner_version (version_num) VALUES ('0003');
