{% import "model/source.sql" as source with context %}
{% set ratings, trust = schema ~ ".ratings", schema ~ ".trust" %}
{% for event in ["INSERT", "UPDATE", "DELETE"] %}

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_1_log_" ~ event | lower, ratings) }}
AFTER {{ event }} ON {{ ratings }} {{ source.transition_tables(event) }} FOR EACH STATEMENT
{{ source.logged(event) }};
{% if model.folds_by_trigger("duckdb") %}

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_2_tidy_" ~ event | lower, ratings) }}
AFTER {{ event }} ON {{ ratings }} FOR EACH STATEMENT
DELETE FROM {{ schema }}.sync_requests WHERE (SELECT count(*) FROM {{ schema }}._log) >= {{ model.folds_after("duckdb") }};

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_3_fold_" ~ event | lower, ratings) }}
AFTER {{ event }} ON {{ ratings }} FOR EACH STATEMENT
INSERT INTO {{ schema }}.sync_requests SELECT now() WHERE (SELECT count(*) FROM {{ schema }}._log) >= {{ model.folds_after("duckdb") }};
{% endif %}

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_note_" ~ event | lower, trust) }}
AFTER {{ event }} ON {{ trust }} FOR EACH STATEMENT
INSERT INTO {{ schema }}._trust_log VALUES (true);
{% endfor %}
