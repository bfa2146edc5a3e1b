{# Triggers fire in name order, so those on the ratings are numbered. #}
{% import "duckdb/following.sql" as following with context %}
{% import "model/source.sql" as source with context %}
{% set ratings = model.attached.sql_name if model.attached else schema ~ ".ratings" %}
{% set trust = model.attached_trust.sql_name if model.attached_trust else schema ~ ".trust" %}
{% set due = "(SELECT count(*) FROM %s._log) >= %s" % (schema, model.folds_after("duckdb")) %}

{% macro trigger(purpose, event, table, with_rows=false) %}
{% set name = purpose ~ "_" ~ event | lower %}

CREATE OR REPLACE TRIGGER {{ made_trigger(model.trigger_name(name) if model.attached else "icf_" ~ name, table) }}
AFTER {{ event }} ON {{ table }} {{ source.transition_tables(event) ~ " " if with_rows }}FOR EACH STATEMENT
{{ caller() | trim }};
{% endmacro %}
{% for event in ["INSERT", "UPDATE", "DELETE"] %}
{% if following.guarded %}
{% if event != "INSERT" %}
{% call trigger("0_guard_old", event, ratings, with_rows=true) %}{{ following.touch_guards() }}{% endcall %}
{% endif %}
{% if event != "DELETE" %}
{% call trigger("0_guard_new", event, ratings, with_rows=true) %}{{ following.add_guards(event) }}{% endcall %}
{% endif %}
{% endif %}
{% call trigger("1_log", event, ratings, with_rows=true) %}{{ (following if model.attached else source).logged(event) }}{% endcall %}
{% if model.folds_by_trigger("duckdb") %}
{% call trigger("2_tidy", event, ratings) %}DELETE FROM {{ schema }}.sync_requests WHERE {{ due }}{% endcall %}
{% call trigger("3_fold", event, ratings) %}INSERT INTO {{ schema }}.sync_requests SELECT now() WHERE {{ due }}{% endcall %}
{% endif %}
{% call trigger("note", event, trust) %}INSERT INTO {{ schema }}._trust_log VALUES (true){% endcall %}
{% endfor %}

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_keep_settings", schema ~ ".settings") }}
AFTER DELETE ON {{ schema }}.settings FOR EACH STATEMENT
INSERT INTO {{ schema }}._trust_log SELECT error('the settings row cannot be deleted: UPDATE it, to DEFAULT if you like');
