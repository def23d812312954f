CREATE TABLE miner_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT miner_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE project_tags (
    project_id BIGINT NOT NULL, 
    tag_name VARCHAR(255) COLLATE "C" NOT NULL, 
    PRIMARY KEY (project_id, tag_name)
);

COMMENT ON TABLE project_tags IS 'miner: the tags to mine, one row for each tag of a project';

COMMENT ON COLUMN project_tags.project_id IS 'the project';

COMMENT ON COLUMN project_tags.tag_name IS 'one of its tags';

CREATE TABLE tag_singletons (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag)
);

COMMENT ON TABLE tag_singletons IS 'miner: frequent tags';

COMMENT ON COLUMN tag_singletons.tag IS 'the tag, in its commonest spelling';

COMMENT ON COLUMN tag_singletons.num_projs IS 'projects that have the tag';

CREATE TABLE tag_pairs (
    tag1 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag2 VARCHAR(255) COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2)
);

COMMENT ON TABLE tag_pairs IS 'miner: frequent pairs of tags';

COMMENT ON COLUMN tag_pairs.tag1 IS 'first tag in alphabetical order';

COMMENT ON COLUMN tag_pairs.tag2 IS 'second tag';

COMMENT ON COLUMN tag_pairs.num_projs IS 'projects that have both';

CREATE INDEX ix_tag_pairs_tag2 ON tag_pairs (tag2);

CREATE TABLE tag_triples (
    tag1 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag2 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag3 VARCHAR(255) COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2, tag3)
);

COMMENT ON TABLE tag_triples IS 'miner: frequent triples of tags';

COMMENT ON COLUMN tag_triples.tag1 IS 'first tag in alphabetical order';

COMMENT ON COLUMN tag_triples.tag2 IS 'second tag';

COMMENT ON COLUMN tag_triples.tag3 IS 'third tag';

COMMENT ON COLUMN tag_triples.num_projs IS 'projects that have all three';

CREATE INDEX ix_tag_triples_tag2 ON tag_triples (tag2);

CREATE INDEX ix_tag_triples_tag3 ON tag_triples (tag3);

CREATE TABLE tag_itemsets (
    itemset_id INTEGER NOT NULL, 
    size INTEGER NOT NULL, 
    tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    is_closed BOOLEAN, 
    is_maximal BOOLEAN, 
    PRIMARY KEY (itemset_id)
);

COMMENT ON TABLE tag_itemsets IS 'miner: frequent sets of tags, of every size';

COMMENT ON COLUMN tag_itemsets.itemset_id IS 'place in alphabetical order, new each run';

COMMENT ON COLUMN tag_itemsets.size IS 'number of tags';

COMMENT ON COLUMN tag_itemsets.tags IS 'JSON array, in alphabetical order';

COMMENT ON COLUMN tag_itemsets.num_projs IS 'projects that have all the tags';

COMMENT ON COLUMN tag_itemsets.support IS 'num_projs as a share of all projects';

COMMENT ON COLUMN tag_itemsets.is_closed IS 'no superset has this count; NULL: not counted';

COMMENT ON COLUMN tag_itemsets.is_maximal IS 'no superset is frequent; NULL: not counted';

CREATE TABLE tag_rules (
    antecedent TEXT COLLATE "C" NOT NULL, 
    consequent TEXT COLLATE "C" NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    size INTEGER NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    confidence DOUBLE PRECISION NOT NULL, 
    added_value DOUBLE PRECISION NOT NULL, 
    lift DOUBLE PRECISION NOT NULL, 
    leverage DOUBLE PRECISION NOT NULL, 
    conviction DOUBLE PRECISION, 
    is_redundant BOOLEAN NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    PRIMARY KEY (consequent_id, antecedent_id)
);

COMMENT ON TABLE tag_rules IS 'miner: rules: projects with the antecedent tend to have the consequent';

COMMENT ON COLUMN tag_rules.antecedent IS 'the tags on the left, joined with commas';

COMMENT ON COLUMN tag_rules.consequent IS 'the tags on the right, joined with commas';

COMMENT ON COLUMN tag_rules.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN tag_rules.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN tag_rules.size IS 'number of tags on both sides';

COMMENT ON COLUMN tag_rules.num_projs IS 'projects that have both sides';

COMMENT ON COLUMN tag_rules.antecedent_projs IS 'projects that have the antecedent';

COMMENT ON COLUMN tag_rules.consequent_projs IS 'projects that have the consequent';

COMMENT ON COLUMN tag_rules.support IS 'S: num_projs as a share of all projects';

COMMENT ON COLUMN tag_rules.confidence IS 'C: num_projs / antecedent_projs';

COMMENT ON COLUMN tag_rules.added_value IS 'AV: C minus the share of projects with the consequent. Large and positive: a useful rule. Near zero: says nothing. Negative: the tags repel';

COMMENT ON COLUMN tag_rules.lift IS 'C over the share of projects with the consequent';

COMMENT ON COLUMN tag_rules.leverage IS 'S minus the S of independent sides';

COMMENT ON COLUMN tag_rules.conviction IS 'expected misses over misses; NULL: infinite';

COMMENT ON COLUMN tag_rules.is_redundant IS 'a more general rule is at least as confident';

COMMENT ON COLUMN tag_rules.antecedent_id IS 'itemset_id of the antecedent';

COMMENT ON COLUMN tag_rules.consequent_id IS 'itemset_id of the consequent';

CREATE INDEX ix_tag_rules_added_value ON tag_rules (added_value);

CREATE INDEX ix_tag_rules_antecedent ON tag_rules (antecedent_id);

CREATE TABLE tag_rule_sides (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    itemset_id INTEGER NOT NULL, 
    PRIMARY KEY (tag, itemset_id)
);

COMMENT ON TABLE tag_rule_sides IS 'miner: the tags of each side of a rule, for finding the rules about a tag';

COMMENT ON COLUMN tag_rule_sides.tag IS 'a tag';

COMMENT ON COLUMN tag_rule_sides.itemset_id IS 'an antecedent_id or consequent_id that has it';

CREATE TABLE tag_spellings (
    spelling VARCHAR(255) COLLATE "C" NOT NULL, 
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    PRIMARY KEY (spelling)
);

COMMENT ON TABLE tag_spellings IS 'miner: every source spelling of each frequent tag';

COMMENT ON COLUMN tag_spellings.spelling IS 'exactly as in the source';

COMMENT ON COLUMN tag_spellings.tag IS 'as in the result tables';

CREATE INDEX ix_tag_spellings_tag ON tag_spellings (tag);

CREATE TABLE tag_suggestions (
    project_id VARCHAR(255) COLLATE "C" NOT NULL, 
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    position INTEGER NOT NULL, 
    score DOUBLE PRECISION NOT NULL, 
    because TEXT COLLATE "C" NOT NULL, 
    PRIMARY KEY (project_id, position)
);

COMMENT ON TABLE tag_suggestions IS 'miner: tags that a project lacks and most likely deserves';

COMMENT ON COLUMN tag_suggestions.project_id IS 'the project, as text';

COMMENT ON COLUMN tag_suggestions.tag IS 'the tag to add';

COMMENT ON COLUMN tag_suggestions.position IS '1 for the best suggestion of the project';

COMMENT ON COLUMN tag_suggestions.score IS 'what the suggestions are ranked by';

COMMENT ON COLUMN tag_suggestions.because IS 'antecedent of the strongest rule for the tag';

CREATE TABLE tag_rule_history (
    run_id INTEGER NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    PRIMARY KEY (run_id, consequent_id, antecedent_id)
);

COMMENT ON TABLE tag_rule_history IS 'miner: the rules of the last runs';

COMMENT ON COLUMN tag_rule_history.run_id IS 'the run in miner_runs';

COMMENT ON COLUMN tag_rule_history.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN tag_rule_history.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN tag_rule_history.num_projs IS 'projects that had both sides';

COMMENT ON COLUMN tag_rule_history.antecedent_projs IS 'projects that had the antecedent';

COMMENT ON COLUMN tag_rule_history.consequent_projs IS 'projects that had the consequent';

COMMENT ON COLUMN tag_rule_history.antecedent_id IS 'identifies the antecedent within the run';

COMMENT ON COLUMN tag_rule_history.consequent_id IS 'identifies the consequent within the run';

CREATE TABLE miner_current (
    run_id INTEGER NOT NULL, 
    finished_at TIMESTAMP WITHOUT TIME ZONE NOT NULL, 
    num_projects BIGINT NOT NULL, 
    min_count BIGINT NOT NULL, 
    max_size INTEGER, 
    source TEXT COLLATE "C" NOT NULL, 
    PRIMARY KEY (run_id)
);

COMMENT ON TABLE miner_current IS 'miner: one row, for the published results';

COMMENT ON COLUMN miner_current.run_id IS 'the run in miner_runs';

COMMENT ON COLUMN miner_current.finished_at IS 'when it was published, in UTC';

COMMENT ON COLUMN miner_current.num_projects IS 'N: projects with at least one tag';

COMMENT ON COLUMN miner_current.min_count IS 'projects that make an itemset frequent';

COMMENT ON COLUMN miner_current.max_size IS 'the size limit; NULL: none';

COMMENT ON COLUMN miner_current.source IS 'what was read';

CREATE TABLE miner_runs (
    run_id SERIAL NOT NULL, 
    status VARCHAR(16) COLLATE "C" NOT NULL, 
    started_at TIMESTAMP WITHOUT TIME ZONE NOT NULL, 
    finished_at TIMESTAMP WITHOUT TIME ZONE, 
    host VARCHAR(255) COLLATE "C" NOT NULL, 
    pid INTEGER NOT NULL, 
    source TEXT COLLATE "C" NOT NULL, 
    settings TEXT COLLATE "C" NOT NULL, 
    num_rows BIGINT, 
    num_projects BIGINT, 
    min_count BIGINT, 
    num_itemsets BIGINT, 
    num_rules BIGINT, 
    replica_lag DOUBLE PRECISION, 
    has_history BOOLEAN, 
    error TEXT COLLATE "C", 
    PRIMARY KEY (run_id)
);

COMMENT ON TABLE miner_runs IS 'miner: one row for each run, failed ones too';

COMMENT ON COLUMN miner_runs.run_id IS 'rises with each run';

COMMENT ON COLUMN miner_runs.status IS 'running, succeeded or failed';

COMMENT ON COLUMN miner_runs.started_at IS 'in UTC';

COMMENT ON COLUMN miner_runs.finished_at IS 'in UTC; NULL while running';

COMMENT ON COLUMN miner_runs.host IS 'the machine that ran it';

COMMENT ON COLUMN miner_runs.pid IS 'its process there';

COMMENT ON COLUMN miner_runs.source IS 'what was read';

COMMENT ON COLUMN miner_runs.settings IS 'JSON object of the source and the options';

COMMENT ON COLUMN miner_runs.num_rows IS 'rows read from the source';

COMMENT ON COLUMN miner_runs.num_projects IS 'N: projects with at least one tag';

COMMENT ON COLUMN miner_runs.min_count IS 'projects that made an itemset frequent';

COMMENT ON COLUMN miner_runs.num_itemsets IS 'frequent itemsets of every size';

COMMENT ON COLUMN miner_runs.num_rules IS 'rules stored';

COMMENT ON COLUMN miner_runs.replica_lag IS 'seconds that a replica source was behind';

COMMENT ON COLUMN miner_runs.has_history IS 'its rules are in tag_rule_history';

COMMENT ON COLUMN miner_runs.error IS 'why it failed';

CREATE TABLE oner_models (
    name VARCHAR(255) COLLATE "C" NOT NULL, 
    target TEXT COLLATE "C" NOT NULL, 
    feature TEXT COLLATE "C" NOT NULL, 
    kind VARCHAR(16) COLLATE "C" NOT NULL, 
    bins VARCHAR(32) COLLATE "C" NOT NULL, 
    majority VARCHAR(255) COLLATE "C" NOT NULL, 
    num_rows BIGINT NOT NULL, 
    num_correct BIGINT NOT NULL, 
    num_majority BIGINT NOT NULL, 
    accuracy DOUBLE PRECISION NOT NULL, 
    test_accuracy DOUBLE PRECISION, 
    source TEXT COLLATE "C" NOT NULL, 
    fitted_at TIMESTAMP WITHOUT TIME ZONE NOT NULL, 
    PRIMARY KEY (name)
);

COMMENT ON TABLE oner_models IS 'miner: OneR models: the one feature that best predicts a class';

COMMENT ON COLUMN oner_models.name IS 'the model';

COMMENT ON COLUMN oner_models.target IS 'the column that it predicts';

COMMENT ON COLUMN oner_models.feature IS 'the column that it predicts from';

COMMENT ON COLUMN oner_models.kind IS 'text, number (cut into intervals) or flag (two numbers)';

COMMENT ON COLUMN oner_models.bins IS 'how numbers were cut';

COMMENT ON COLUMN oner_models.majority IS 'the commonest class, predicted where no rule applies';

COMMENT ON COLUMN oner_models.num_rows IS 'training rows';

COMMENT ON COLUMN oner_models.num_correct IS 'training rows that it predicts';

COMMENT ON COLUMN oner_models.num_majority IS 'training rows of the commonest class';

COMMENT ON COLUMN oner_models.accuracy IS 'num_correct / num_rows';

COMMENT ON COLUMN oner_models.test_accuracy IS 'the same on test rows; NULL: no test';

COMMENT ON COLUMN oner_models.source IS 'what was read';

COMMENT ON COLUMN oner_models.fitted_at IS 'in UTC';

CREATE TABLE oner_rules (
    name VARCHAR(255) COLLATE "C" NOT NULL, 
    position INTEGER NOT NULL, 
    is_missing BOOLEAN NOT NULL, 
    value VARCHAR(255) COLLATE "C", 
    above DOUBLE PRECISION, 
    up_to DOUBLE PRECISION, 
    prediction VARCHAR(255) COLLATE "C" NOT NULL, 
    num_rows BIGINT NOT NULL, 
    num_correct BIGINT NOT NULL, 
    PRIMARY KEY (name, position)
);

COMMENT ON TABLE oner_rules IS 'miner: what each value of a model''s feature predicts';

COMMENT ON COLUMN oner_rules.name IS 'the model in oner_models';

COMMENT ON COLUMN oner_rules.position IS 'from 1, in the order of the values';

COMMENT ON COLUMN oner_rules.is_missing IS 'this is the rule for a missing value';

COMMENT ON COLUMN oner_rules.value IS 'the value of a text or a flag';

COMMENT ON COLUMN oner_rules.above IS 'an interval''s lower end, excluded; NULL: none';

COMMENT ON COLUMN oner_rules.up_to IS 'an interval''s upper end, included; NULL: none';

COMMENT ON COLUMN oner_rules.prediction IS 'the commonest class of these rows';

COMMENT ON COLUMN oner_rules.num_rows IS 'training rows with the value';

COMMENT ON COLUMN oner_rules.num_correct IS 'those of the predicted class';

CREATE TABLE oner_features (
    name VARCHAR(255) COLLATE "C" NOT NULL, 
    position INTEGER NOT NULL, 
    feature TEXT COLLATE "C" NOT NULL, 
    num_correct BIGINT, 
    accuracy DOUBLE PRECISION, 
    left_out TEXT COLLATE "C", 
    PRIMARY KEY (name, position)
);

COMMENT ON TABLE oner_features IS 'miner: how well each feature would have predicted the class';

COMMENT ON COLUMN oner_features.name IS 'the model in oner_models';

COMMENT ON COLUMN oner_features.position IS 'from 1, in the order of the source''s columns';

COMMENT ON COLUMN oner_features.feature IS 'the column';

COMMENT ON COLUMN oner_features.num_correct IS 'training rows that it predicts';

COMMENT ON COLUMN oner_features.accuracy IS 'num_correct as a share of all training rows';

COMMENT ON COLUMN oner_features.left_out IS 'why it could not be chosen; NULL: it could';

CREATE TABLE oner_confusion (
    name VARCHAR(255) COLLATE "C" NOT NULL, 
    actual VARCHAR(255) COLLATE "C" NOT NULL, 
    predicted VARCHAR(255) COLLATE "C" NOT NULL, 
    num_rows BIGINT NOT NULL, 
    PRIMARY KEY (name, actual, predicted)
);

COMMENT ON TABLE oner_confusion IS 'miner: a model''s test rows, by their class and its prediction';

COMMENT ON COLUMN oner_confusion.name IS 'the model in oner_models';

COMMENT ON COLUMN oner_confusion.actual IS 'the class of the rows';

COMMENT ON COLUMN oner_confusion.predicted IS 'what the model predicts for them';

COMMENT ON COLUMN oner_confusion.num_rows IS 'test rows';

CREATE TABLE tag_highlights (
    position INTEGER NOT NULL, 
    antecedent TEXT COLLATE "C" NOT NULL, 
    consequent TEXT COLLATE "C" NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    confidence DOUBLE PRECISION NOT NULL, 
    added_value DOUBLE PRECISION NOT NULL, 
    improvement DOUBLE PRECISION NOT NULL, 
    p_value DOUBLE PRECISION NOT NULL, 
    PRIMARY KEY (position)
);

COMMENT ON TABLE tag_highlights IS 'miner: the first 100 highlights: productive rules that each bring a new consequent';

COMMENT ON COLUMN tag_highlights.position IS '1 for the highest improvement';

COMMENT ON COLUMN tag_highlights.antecedent IS 'the tags on the left, joined with commas';

COMMENT ON COLUMN tag_highlights.consequent IS 'the tags on the right, joined with commas';

COMMENT ON COLUMN tag_highlights.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN tag_highlights.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN tag_highlights.num_projs IS 'projects that have both sides';

COMMENT ON COLUMN tag_highlights.support IS 'S, as in tag_rules';

COMMENT ON COLUMN tag_highlights.confidence IS 'C, as in tag_rules';

COMMENT ON COLUMN tag_highlights.added_value IS 'AV, as in tag_rules';

COMMENT ON COLUMN tag_highlights.improvement IS 'C minus the highest C of a more general rule';

COMMENT ON COLUMN tag_highlights.p_value IS 'of Fisher''s one-sided test of the two sides, uncorrected';

CREATE TABLE tag_vanished_rules (
    run_id INTEGER NOT NULL, 
    position INTEGER NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    missing_tag VARCHAR(255) COLLATE "C", 
    PRIMARY KEY (run_id, position)
);

COMMENT ON TABLE tag_vanished_rules IS 'miner: the counts, in each of the last runs, of the rules that it lost from the run before';

COMMENT ON COLUMN tag_vanished_rules.run_id IS 'the run in miner_runs that lacks the rule';

COMMENT ON COLUMN tag_vanished_rules.position IS 'from 1 in each run';

COMMENT ON COLUMN tag_vanished_rules.antecedent_tags IS 'the tags on the left, as in the run before';

COMMENT ON COLUMN tag_vanished_rules.consequent_tags IS 'the tags on the right, as in the run before';

COMMENT ON COLUMN tag_vanished_rules.num_projs IS 'projects that had both sides';

COMMENT ON COLUMN tag_vanished_rules.antecedent_projs IS 'projects that had the antecedent';

COMMENT ON COLUMN tag_vanished_rules.consequent_projs IS 'projects that had the consequent';

COMMENT ON COLUMN tag_vanished_rules.missing_tag IS 'one of its tags that no project had';

CREATE TABLE tag_weights (
    tag1 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag2 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    weight DOUBLE PRECISION NOT NULL, 
    is_reason BOOLEAN NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2, tag)
);

COMMENT ON TABLE tag_weights IS 'miner: the model behind suggestions: a tag scores the sum of the weights of the antecedents that a project has';

COMMENT ON COLUMN tag_weights.tag1 IS 'first tag of the antecedent; empty: the constant, which every project has';

COMMENT ON COLUMN tag_weights.tag2 IS 'second tag, in alphabetical order; empty: there is none';

COMMENT ON COLUMN tag_weights.tag IS 'the tag that is scored';

COMMENT ON COLUMN tag_weights.weight IS 'what the antecedent adds to the score';

COMMENT ON COLUMN tag_weights.is_reason IS 'the rule has a positive AV and passes the filters of the run';

COMMENT ON COLUMN tag_weights.num_projs IS 'projects that have the antecedent and the tag';

COMMENT ON COLUMN tag_weights.antecedent_projs IS 'projects that have the antecedent';

COMMENT ON COLUMN tag_weights.consequent_projs IS 'projects that have the tag';

CREATE TABLE tag_related (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    other VARCHAR(255) COLLATE "C" NOT NULL, 
    kind VARCHAR(16) NOT NULL, 
    position INTEGER NOT NULL, 
    score DOUBLE PRECISION NOT NULL, 
    num_projs BIGINT NOT NULL, 
    tag_projs BIGINT NOT NULL, 
    other_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag, kind, position)
);

COMMENT ON TABLE tag_related IS 'miner: the tags that are most related to each frequent tag';

COMMENT ON COLUMN tag_related.tag IS 'a frequent tag';

COMMENT ON COLUMN tag_related.other IS 'a tag that is related to it';

COMMENT ON COLUMN tag_related.kind IS 'together, broader, narrower or alike';

COMMENT ON COLUMN tag_related.position IS '1 for the best of its tag and kind';

COMMENT ON COLUMN tag_related.score IS 'what the kind is ranked by';

COMMENT ON COLUMN tag_related.num_projs IS 'projects that have both';

COMMENT ON COLUMN tag_related.tag_projs IS 'projects that have the tag';

COMMENT ON COLUMN tag_related.other_projs IS 'projects that have the other';

CREATE TABLE tag_segments (
    segment_id INTEGER NOT NULL, 
    segment VARCHAR(255) COLLATE "C", 
    num_projects BIGINT NOT NULL, 
    min_count BIGINT NOT NULL, 
    num_rules BIGINT NOT NULL, 
    PRIMARY KEY (segment_id)
);

COMMENT ON TABLE tag_segments IS 'miner: the segments of --by, in order, and periods in the order of time';

COMMENT ON COLUMN tag_segments.segment_id IS 'from 1, new each run';

COMMENT ON COLUMN tag_segments.segment IS 'the value or the period; NULL: the rows with none';

COMMENT ON COLUMN tag_segments.num_projects IS 'N: projects with a row in the segment';

COMMENT ON COLUMN tag_segments.min_count IS 'projects that make an itemset frequent there';

COMMENT ON COLUMN tag_segments.num_rules IS 'rules that hold there';

CREATE TABLE tag_segment_rules (
    segment_id INTEGER NOT NULL, 
    segment VARCHAR(255) COLLATE "C", 
    antecedent TEXT COLLATE "C" NOT NULL, 
    consequent TEXT COLLATE "C" NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    size INTEGER NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    confidence DOUBLE PRECISION, 
    added_value DOUBLE PRECISION, 
    other_projs BIGINT NOT NULL, 
    other_antecedent_projs BIGINT NOT NULL, 
    is_frequent BOOLEAN NOT NULL, 
    is_rule BOOLEAN NOT NULL, 
    is_redundant BOOLEAN, 
    improvement DOUBLE PRECISION, 
    is_productive BOOLEAN, 
    PRIMARY KEY (segment_id, consequent_id, antecedent_id)
);

COMMENT ON TABLE tag_segment_rules IS 'miner: each rule of the whole or of any segment, counted in every segment';

COMMENT ON COLUMN tag_segment_rules.segment_id IS 'the segment in tag_segments';

COMMENT ON COLUMN tag_segment_rules.segment IS 'its name';

COMMENT ON COLUMN tag_segment_rules.antecedent IS 'the tags on the left, joined with commas';

COMMENT ON COLUMN tag_segment_rules.consequent IS 'the tags on the right, joined with commas';

COMMENT ON COLUMN tag_segment_rules.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN tag_segment_rules.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN tag_segment_rules.size IS 'number of tags on both sides';

COMMENT ON COLUMN tag_segment_rules.antecedent_id IS 'the antecedent in tag_segment_sides';

COMMENT ON COLUMN tag_segment_rules.consequent_id IS 'the consequent in tag_segment_sides';

COMMENT ON COLUMN tag_segment_rules.num_projs IS 'projects that have both sides there';

COMMENT ON COLUMN tag_segment_rules.antecedent_projs IS 'projects that have the antecedent there';

COMMENT ON COLUMN tag_segment_rules.consequent_projs IS 'projects that have the consequent there';

COMMENT ON COLUMN tag_segment_rules.support IS 'S in the segment';

COMMENT ON COLUMN tag_segment_rules.confidence IS 'C; NULL: no project has the antecedent';

COMMENT ON COLUMN tag_segment_rules.added_value IS 'AV; NULL: as for C';

COMMENT ON COLUMN tag_segment_rules.other_projs IS 'projects with both sides and no row there';

COMMENT ON COLUMN tag_segment_rules.other_antecedent_projs IS 'the same for the antecedent';

COMMENT ON COLUMN tag_segment_rules.is_frequent IS 'num_projs reaches the min_count of the segment';

COMMENT ON COLUMN tag_segment_rules.is_rule IS 'it is frequent there, and confident enough';

COMMENT ON COLUMN tag_segment_rules.is_redundant IS 'as in tag_rules; NULL: no rule there';

COMMENT ON COLUMN tag_segment_rules.improvement IS 'as in tag_rules; NULL: no rule there';

COMMENT ON COLUMN tag_segment_rules.is_productive IS 'as in tag_rules; NULL: no rule there';

CREATE TABLE tag_segment_sides (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    itemset_id INTEGER NOT NULL, 
    PRIMARY KEY (tag, itemset_id)
);

COMMENT ON TABLE tag_segment_sides IS 'miner: the tags of each side of a rule in tag_segment_rules';

COMMENT ON COLUMN tag_segment_sides.tag IS 'a tag';

COMMENT ON COLUMN tag_segment_sides.itemset_id IS 'an antecedent_id or consequent_id that has it';

ALTER TABLE tag_rules ADD COLUMN improvement DOUBLE PRECISION;

COMMENT ON COLUMN tag_rules.improvement IS 'C minus the highest C of a more general rule; NULL: from before this column';

ALTER TABLE tag_rules ADD COLUMN is_productive BOOLEAN;

COMMENT ON COLUMN tag_rules.is_productive IS 'each tag on the left adds more than chance does; NULL: from before this column';

INSERT INTO miner_version (version_num) VALUES ('0003');

CREATE TABLE monthly_miner_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT monthly_miner_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE monthly_tag_singletons (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag)
);

COMMENT ON TABLE monthly_tag_singletons IS 'miner: frequent tags';

COMMENT ON COLUMN monthly_tag_singletons.tag IS 'the tag, in its commonest spelling';

COMMENT ON COLUMN monthly_tag_singletons.num_projs IS 'projects that have the tag';

CREATE TABLE monthly_tag_pairs (
    tag1 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag2 VARCHAR(255) COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2)
);

COMMENT ON TABLE monthly_tag_pairs IS 'miner: frequent pairs of tags';

COMMENT ON COLUMN monthly_tag_pairs.tag1 IS 'first tag in alphabetical order';

COMMENT ON COLUMN monthly_tag_pairs.tag2 IS 'second tag';

COMMENT ON COLUMN monthly_tag_pairs.num_projs IS 'projects that have both';

CREATE INDEX monthly_ix_tag_pairs_tag2 ON monthly_tag_pairs (tag2);

CREATE TABLE monthly_tag_triples (
    tag1 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag2 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag3 VARCHAR(255) COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2, tag3)
);

COMMENT ON TABLE monthly_tag_triples IS 'miner: frequent triples of tags';

COMMENT ON COLUMN monthly_tag_triples.tag1 IS 'first tag in alphabetical order';

COMMENT ON COLUMN monthly_tag_triples.tag2 IS 'second tag';

COMMENT ON COLUMN monthly_tag_triples.tag3 IS 'third tag';

COMMENT ON COLUMN monthly_tag_triples.num_projs IS 'projects that have all three';

CREATE INDEX monthly_ix_tag_triples_tag2 ON monthly_tag_triples (tag2);

CREATE INDEX monthly_ix_tag_triples_tag3 ON monthly_tag_triples (tag3);

CREATE TABLE monthly_tag_itemsets (
    itemset_id INTEGER NOT NULL, 
    size INTEGER NOT NULL, 
    tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    is_closed BOOLEAN, 
    is_maximal BOOLEAN, 
    PRIMARY KEY (itemset_id)
);

COMMENT ON TABLE monthly_tag_itemsets IS 'miner: frequent sets of tags, of every size';

COMMENT ON COLUMN monthly_tag_itemsets.itemset_id IS 'place in alphabetical order, new each run';

COMMENT ON COLUMN monthly_tag_itemsets.size IS 'number of tags';

COMMENT ON COLUMN monthly_tag_itemsets.tags IS 'JSON array, in alphabetical order';

COMMENT ON COLUMN monthly_tag_itemsets.num_projs IS 'projects that have all the tags';

COMMENT ON COLUMN monthly_tag_itemsets.support IS 'num_projs as a share of all projects';

COMMENT ON COLUMN monthly_tag_itemsets.is_closed IS 'no superset has this count; NULL: not counted';

COMMENT ON COLUMN monthly_tag_itemsets.is_maximal IS 'no superset is frequent; NULL: not counted';

CREATE TABLE monthly_tag_rules (
    antecedent TEXT COLLATE "C" NOT NULL, 
    consequent TEXT COLLATE "C" NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    size INTEGER NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    confidence DOUBLE PRECISION NOT NULL, 
    added_value DOUBLE PRECISION NOT NULL, 
    lift DOUBLE PRECISION NOT NULL, 
    leverage DOUBLE PRECISION NOT NULL, 
    conviction DOUBLE PRECISION, 
    is_redundant BOOLEAN NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    PRIMARY KEY (consequent_id, antecedent_id)
);

COMMENT ON TABLE monthly_tag_rules IS 'miner: rules: projects with the antecedent tend to have the consequent';

COMMENT ON COLUMN monthly_tag_rules.antecedent IS 'the tags on the left, joined with commas';

COMMENT ON COLUMN monthly_tag_rules.consequent IS 'the tags on the right, joined with commas';

COMMENT ON COLUMN monthly_tag_rules.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN monthly_tag_rules.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN monthly_tag_rules.size IS 'number of tags on both sides';

COMMENT ON COLUMN monthly_tag_rules.num_projs IS 'projects that have both sides';

COMMENT ON COLUMN monthly_tag_rules.antecedent_projs IS 'projects that have the antecedent';

COMMENT ON COLUMN monthly_tag_rules.consequent_projs IS 'projects that have the consequent';

COMMENT ON COLUMN monthly_tag_rules.support IS 'S: num_projs as a share of all projects';

COMMENT ON COLUMN monthly_tag_rules.confidence IS 'C: num_projs / antecedent_projs';

COMMENT ON COLUMN monthly_tag_rules.added_value IS 'AV: C minus the share of projects with the consequent. Large and positive: a useful rule. Near zero: says nothing. Negative: the tags repel';

COMMENT ON COLUMN monthly_tag_rules.lift IS 'C over the share of projects with the consequent';

COMMENT ON COLUMN monthly_tag_rules.leverage IS 'S minus the S of independent sides';

COMMENT ON COLUMN monthly_tag_rules.conviction IS 'expected misses over misses; NULL: infinite';

COMMENT ON COLUMN monthly_tag_rules.is_redundant IS 'a more general rule is at least as confident';

COMMENT ON COLUMN monthly_tag_rules.antecedent_id IS 'itemset_id of the antecedent';

COMMENT ON COLUMN monthly_tag_rules.consequent_id IS 'itemset_id of the consequent';

CREATE INDEX monthly_ix_tag_rules_added_value ON monthly_tag_rules (added_value);

CREATE INDEX monthly_ix_tag_rules_antecedent ON monthly_tag_rules (antecedent_id);

CREATE TABLE monthly_tag_rule_sides (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    itemset_id INTEGER NOT NULL, 
    PRIMARY KEY (tag, itemset_id)
);

COMMENT ON TABLE monthly_tag_rule_sides IS 'miner: the tags of each side of a rule, for finding the rules about a tag';

COMMENT ON COLUMN monthly_tag_rule_sides.tag IS 'a tag';

COMMENT ON COLUMN monthly_tag_rule_sides.itemset_id IS 'an antecedent_id or consequent_id that has it';

CREATE TABLE monthly_tag_spellings (
    spelling VARCHAR(255) COLLATE "C" NOT NULL, 
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    PRIMARY KEY (spelling)
);

COMMENT ON TABLE monthly_tag_spellings IS 'miner: every source spelling of each frequent tag';

COMMENT ON COLUMN monthly_tag_spellings.spelling IS 'exactly as in the source';

COMMENT ON COLUMN monthly_tag_spellings.tag IS 'as in the result tables';

CREATE INDEX monthly_ix_tag_spellings_tag ON monthly_tag_spellings (tag);

CREATE TABLE monthly_tag_suggestions (
    project_id VARCHAR(255) COLLATE "C" NOT NULL, 
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    position INTEGER NOT NULL, 
    score DOUBLE PRECISION NOT NULL, 
    because TEXT COLLATE "C" NOT NULL, 
    PRIMARY KEY (project_id, position)
);

COMMENT ON TABLE monthly_tag_suggestions IS 'miner: tags that a project lacks and most likely deserves';

COMMENT ON COLUMN monthly_tag_suggestions.project_id IS 'the project, as text';

COMMENT ON COLUMN monthly_tag_suggestions.tag IS 'the tag to add';

COMMENT ON COLUMN monthly_tag_suggestions.position IS '1 for the best suggestion of the project';

COMMENT ON COLUMN monthly_tag_suggestions.score IS 'what the suggestions are ranked by';

COMMENT ON COLUMN monthly_tag_suggestions.because IS 'antecedent of the strongest rule for the tag';

CREATE TABLE monthly_tag_rule_history (
    run_id INTEGER NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    PRIMARY KEY (run_id, consequent_id, antecedent_id)
);

COMMENT ON TABLE monthly_tag_rule_history IS 'miner: the rules of the last runs';

COMMENT ON COLUMN monthly_tag_rule_history.run_id IS 'the run in miner_runs';

COMMENT ON COLUMN monthly_tag_rule_history.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN monthly_tag_rule_history.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN monthly_tag_rule_history.num_projs IS 'projects that had both sides';

COMMENT ON COLUMN monthly_tag_rule_history.antecedent_projs IS 'projects that had the antecedent';

COMMENT ON COLUMN monthly_tag_rule_history.consequent_projs IS 'projects that had the consequent';

COMMENT ON COLUMN monthly_tag_rule_history.antecedent_id IS 'identifies the antecedent within the run';

COMMENT ON COLUMN monthly_tag_rule_history.consequent_id IS 'identifies the consequent within the run';

CREATE TABLE monthly_miner_current (
    run_id INTEGER NOT NULL, 
    finished_at TIMESTAMP WITHOUT TIME ZONE NOT NULL, 
    num_projects BIGINT NOT NULL, 
    min_count BIGINT NOT NULL, 
    max_size INTEGER, 
    source TEXT COLLATE "C" NOT NULL, 
    PRIMARY KEY (run_id)
);

COMMENT ON TABLE monthly_miner_current IS 'miner: one row, for the published results';

COMMENT ON COLUMN monthly_miner_current.run_id IS 'the run in miner_runs';

COMMENT ON COLUMN monthly_miner_current.finished_at IS 'when it was published, in UTC';

COMMENT ON COLUMN monthly_miner_current.num_projects IS 'N: projects with at least one tag';

COMMENT ON COLUMN monthly_miner_current.min_count IS 'projects that make an itemset frequent';

COMMENT ON COLUMN monthly_miner_current.max_size IS 'the size limit; NULL: none';

COMMENT ON COLUMN monthly_miner_current.source IS 'what was read';

CREATE TABLE monthly_miner_runs (
    run_id SERIAL NOT NULL, 
    status VARCHAR(16) COLLATE "C" NOT NULL, 
    started_at TIMESTAMP WITHOUT TIME ZONE NOT NULL, 
    finished_at TIMESTAMP WITHOUT TIME ZONE, 
    host VARCHAR(255) COLLATE "C" NOT NULL, 
    pid INTEGER NOT NULL, 
    source TEXT COLLATE "C" NOT NULL, 
    settings TEXT COLLATE "C" NOT NULL, 
    num_rows BIGINT, 
    num_projects BIGINT, 
    min_count BIGINT, 
    num_itemsets BIGINT, 
    num_rules BIGINT, 
    replica_lag DOUBLE PRECISION, 
    has_history BOOLEAN, 
    error TEXT COLLATE "C", 
    PRIMARY KEY (run_id)
);

COMMENT ON TABLE monthly_miner_runs IS 'miner: one row for each run, failed ones too';

COMMENT ON COLUMN monthly_miner_runs.run_id IS 'rises with each run';

COMMENT ON COLUMN monthly_miner_runs.status IS 'running, succeeded or failed';

COMMENT ON COLUMN monthly_miner_runs.started_at IS 'in UTC';

COMMENT ON COLUMN monthly_miner_runs.finished_at IS 'in UTC; NULL while running';

COMMENT ON COLUMN monthly_miner_runs.host IS 'the machine that ran it';

COMMENT ON COLUMN monthly_miner_runs.pid IS 'its process there';

COMMENT ON COLUMN monthly_miner_runs.source IS 'what was read';

COMMENT ON COLUMN monthly_miner_runs.settings IS 'JSON object of the source and the options';

COMMENT ON COLUMN monthly_miner_runs.num_rows IS 'rows read from the source';

COMMENT ON COLUMN monthly_miner_runs.num_projects IS 'N: projects with at least one tag';

COMMENT ON COLUMN monthly_miner_runs.min_count IS 'projects that made an itemset frequent';

COMMENT ON COLUMN monthly_miner_runs.num_itemsets IS 'frequent itemsets of every size';

COMMENT ON COLUMN monthly_miner_runs.num_rules IS 'rules stored';

COMMENT ON COLUMN monthly_miner_runs.replica_lag IS 'seconds that a replica source was behind';

COMMENT ON COLUMN monthly_miner_runs.has_history IS 'its rules are in tag_rule_history';

COMMENT ON COLUMN monthly_miner_runs.error IS 'why it failed';

CREATE TABLE monthly_tag_highlights (
    position INTEGER NOT NULL, 
    antecedent TEXT COLLATE "C" NOT NULL, 
    consequent TEXT COLLATE "C" NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    confidence DOUBLE PRECISION NOT NULL, 
    added_value DOUBLE PRECISION NOT NULL, 
    improvement DOUBLE PRECISION NOT NULL, 
    p_value DOUBLE PRECISION NOT NULL, 
    PRIMARY KEY (position)
);

COMMENT ON TABLE monthly_tag_highlights IS 'miner: the first 100 highlights: productive rules that each bring a new consequent';

COMMENT ON COLUMN monthly_tag_highlights.position IS '1 for the highest improvement';

COMMENT ON COLUMN monthly_tag_highlights.antecedent IS 'the tags on the left, joined with commas';

COMMENT ON COLUMN monthly_tag_highlights.consequent IS 'the tags on the right, joined with commas';

COMMENT ON COLUMN monthly_tag_highlights.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN monthly_tag_highlights.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN monthly_tag_highlights.num_projs IS 'projects that have both sides';

COMMENT ON COLUMN monthly_tag_highlights.support IS 'S, as in tag_rules';

COMMENT ON COLUMN monthly_tag_highlights.confidence IS 'C, as in tag_rules';

COMMENT ON COLUMN monthly_tag_highlights.added_value IS 'AV, as in tag_rules';

COMMENT ON COLUMN monthly_tag_highlights.improvement IS 'C minus the highest C of a more general rule';

COMMENT ON COLUMN monthly_tag_highlights.p_value IS 'of Fisher''s one-sided test of the two sides, uncorrected';

CREATE TABLE monthly_tag_vanished_rules (
    run_id INTEGER NOT NULL, 
    position INTEGER NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    missing_tag VARCHAR(255) COLLATE "C", 
    PRIMARY KEY (run_id, position)
);

COMMENT ON TABLE monthly_tag_vanished_rules IS 'miner: the counts, in each of the last runs, of the rules that it lost from the run before';

COMMENT ON COLUMN monthly_tag_vanished_rules.run_id IS 'the run in miner_runs that lacks the rule';

COMMENT ON COLUMN monthly_tag_vanished_rules.position IS 'from 1 in each run';

COMMENT ON COLUMN monthly_tag_vanished_rules.antecedent_tags IS 'the tags on the left, as in the run before';

COMMENT ON COLUMN monthly_tag_vanished_rules.consequent_tags IS 'the tags on the right, as in the run before';

COMMENT ON COLUMN monthly_tag_vanished_rules.num_projs IS 'projects that had both sides';

COMMENT ON COLUMN monthly_tag_vanished_rules.antecedent_projs IS 'projects that had the antecedent';

COMMENT ON COLUMN monthly_tag_vanished_rules.consequent_projs IS 'projects that had the consequent';

COMMENT ON COLUMN monthly_tag_vanished_rules.missing_tag IS 'one of its tags that no project had';

CREATE TABLE monthly_tag_weights (
    tag1 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag2 VARCHAR(255) COLLATE "C" NOT NULL, 
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    weight DOUBLE PRECISION NOT NULL, 
    is_reason BOOLEAN NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag1, tag2, tag)
);

COMMENT ON TABLE monthly_tag_weights IS 'miner: the model behind suggestions: a tag scores the sum of the weights of the antecedents that a project has';

COMMENT ON COLUMN monthly_tag_weights.tag1 IS 'first tag of the antecedent; empty: the constant, which every project has';

COMMENT ON COLUMN monthly_tag_weights.tag2 IS 'second tag, in alphabetical order; empty: there is none';

COMMENT ON COLUMN monthly_tag_weights.tag IS 'the tag that is scored';

COMMENT ON COLUMN monthly_tag_weights.weight IS 'what the antecedent adds to the score';

COMMENT ON COLUMN monthly_tag_weights.is_reason IS 'the rule has a positive AV and passes the filters of the run';

COMMENT ON COLUMN monthly_tag_weights.num_projs IS 'projects that have the antecedent and the tag';

COMMENT ON COLUMN monthly_tag_weights.antecedent_projs IS 'projects that have the antecedent';

COMMENT ON COLUMN monthly_tag_weights.consequent_projs IS 'projects that have the tag';

CREATE TABLE monthly_tag_related (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    other VARCHAR(255) COLLATE "C" NOT NULL, 
    kind VARCHAR(16) NOT NULL, 
    position INTEGER NOT NULL, 
    score DOUBLE PRECISION NOT NULL, 
    num_projs BIGINT NOT NULL, 
    tag_projs BIGINT NOT NULL, 
    other_projs BIGINT NOT NULL, 
    PRIMARY KEY (tag, kind, position)
);

COMMENT ON TABLE monthly_tag_related IS 'miner: the tags that are most related to each frequent tag';

COMMENT ON COLUMN monthly_tag_related.tag IS 'a frequent tag';

COMMENT ON COLUMN monthly_tag_related.other IS 'a tag that is related to it';

COMMENT ON COLUMN monthly_tag_related.kind IS 'together, broader, narrower or alike';

COMMENT ON COLUMN monthly_tag_related.position IS '1 for the best of its tag and kind';

COMMENT ON COLUMN monthly_tag_related.score IS 'what the kind is ranked by';

COMMENT ON COLUMN monthly_tag_related.num_projs IS 'projects that have both';

COMMENT ON COLUMN monthly_tag_related.tag_projs IS 'projects that have the tag';

COMMENT ON COLUMN monthly_tag_related.other_projs IS 'projects that have the other';

CREATE TABLE monthly_tag_segments (
    segment_id INTEGER NOT NULL, 
    segment VARCHAR(255) COLLATE "C", 
    num_projects BIGINT NOT NULL, 
    min_count BIGINT NOT NULL, 
    num_rules BIGINT NOT NULL, 
    PRIMARY KEY (segment_id)
);

COMMENT ON TABLE monthly_tag_segments IS 'miner: the segments of --by, in order, and periods in the order of time';

COMMENT ON COLUMN monthly_tag_segments.segment_id IS 'from 1, new each run';

COMMENT ON COLUMN monthly_tag_segments.segment IS 'the value or the period; NULL: the rows with none';

COMMENT ON COLUMN monthly_tag_segments.num_projects IS 'N: projects with a row in the segment';

COMMENT ON COLUMN monthly_tag_segments.min_count IS 'projects that make an itemset frequent there';

COMMENT ON COLUMN monthly_tag_segments.num_rules IS 'rules that hold there';

CREATE TABLE monthly_tag_segment_rules (
    segment_id INTEGER NOT NULL, 
    segment VARCHAR(255) COLLATE "C", 
    antecedent TEXT COLLATE "C" NOT NULL, 
    consequent TEXT COLLATE "C" NOT NULL, 
    antecedent_tags TEXT COLLATE "C" NOT NULL, 
    consequent_tags TEXT COLLATE "C" NOT NULL, 
    size INTEGER NOT NULL, 
    antecedent_id INTEGER NOT NULL, 
    consequent_id INTEGER NOT NULL, 
    num_projs BIGINT NOT NULL, 
    antecedent_projs BIGINT NOT NULL, 
    consequent_projs BIGINT NOT NULL, 
    support DOUBLE PRECISION NOT NULL, 
    confidence DOUBLE PRECISION, 
    added_value DOUBLE PRECISION, 
    other_projs BIGINT NOT NULL, 
    other_antecedent_projs BIGINT NOT NULL, 
    is_frequent BOOLEAN NOT NULL, 
    is_rule BOOLEAN NOT NULL, 
    is_redundant BOOLEAN, 
    improvement DOUBLE PRECISION, 
    is_productive BOOLEAN, 
    PRIMARY KEY (segment_id, consequent_id, antecedent_id)
);

COMMENT ON TABLE monthly_tag_segment_rules IS 'miner: each rule of the whole or of any segment, counted in every segment';

COMMENT ON COLUMN monthly_tag_segment_rules.segment_id IS 'the segment in tag_segments';

COMMENT ON COLUMN monthly_tag_segment_rules.segment IS 'its name';

COMMENT ON COLUMN monthly_tag_segment_rules.antecedent IS 'the tags on the left, joined with commas';

COMMENT ON COLUMN monthly_tag_segment_rules.consequent IS 'the tags on the right, joined with commas';

COMMENT ON COLUMN monthly_tag_segment_rules.antecedent_tags IS 'the tags on the left, as a JSON array';

COMMENT ON COLUMN monthly_tag_segment_rules.consequent_tags IS 'the tags on the right, as a JSON array';

COMMENT ON COLUMN monthly_tag_segment_rules.size IS 'number of tags on both sides';

COMMENT ON COLUMN monthly_tag_segment_rules.antecedent_id IS 'the antecedent in tag_segment_sides';

COMMENT ON COLUMN monthly_tag_segment_rules.consequent_id IS 'the consequent in tag_segment_sides';

COMMENT ON COLUMN monthly_tag_segment_rules.num_projs IS 'projects that have both sides there';

COMMENT ON COLUMN monthly_tag_segment_rules.antecedent_projs IS 'projects that have the antecedent there';

COMMENT ON COLUMN monthly_tag_segment_rules.consequent_projs IS 'projects that have the consequent there';

COMMENT ON COLUMN monthly_tag_segment_rules.support IS 'S in the segment';

COMMENT ON COLUMN monthly_tag_segment_rules.confidence IS 'C; NULL: no project has the antecedent';

COMMENT ON COLUMN monthly_tag_segment_rules.added_value IS 'AV; NULL: as for C';

COMMENT ON COLUMN monthly_tag_segment_rules.other_projs IS 'projects with both sides and no row there';

COMMENT ON COLUMN monthly_tag_segment_rules.other_antecedent_projs IS 'the same for the antecedent';

COMMENT ON COLUMN monthly_tag_segment_rules.is_frequent IS 'num_projs reaches the min_count of the segment';

COMMENT ON COLUMN monthly_tag_segment_rules.is_rule IS 'it is frequent there, and confident enough';

COMMENT ON COLUMN monthly_tag_segment_rules.is_redundant IS 'as in tag_rules; NULL: no rule there';

COMMENT ON COLUMN monthly_tag_segment_rules.improvement IS 'as in tag_rules; NULL: no rule there';

COMMENT ON COLUMN monthly_tag_segment_rules.is_productive IS 'as in tag_rules; NULL: no rule there';

CREATE TABLE monthly_tag_segment_sides (
    tag VARCHAR(255) COLLATE "C" NOT NULL, 
    itemset_id INTEGER NOT NULL, 
    PRIMARY KEY (tag, itemset_id)
);

COMMENT ON TABLE monthly_tag_segment_sides IS 'miner: the tags of each side of a rule in tag_segment_rules';

COMMENT ON COLUMN monthly_tag_segment_sides.tag IS 'a tag';

COMMENT ON COLUMN monthly_tag_segment_sides.itemset_id IS 'an antecedent_id or consequent_id that has it';

ALTER TABLE monthly_tag_rules ADD COLUMN improvement DOUBLE PRECISION;

COMMENT ON COLUMN monthly_tag_rules.improvement IS 'C minus the highest C of a more general rule; NULL: from before this column';

ALTER TABLE monthly_tag_rules ADD COLUMN is_productive BOOLEAN;

COMMENT ON COLUMN monthly_tag_rules.is_productive IS 'each tag on the left adds more than chance does; NULL: from before this column';

INSERT INTO monthly_miner_version (version_num) VALUES ('0003');
