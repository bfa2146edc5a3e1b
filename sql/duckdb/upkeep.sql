{# The fold is a chain of triggers on sync_requests. They fire in name order, so each is numbered. #}
{% import "duckdb/following.sql" as following with context %}
{% import "model/fold.sql" as fold with context %}
{% import "model/pagerank.sql" as pagerank with context %}
{% set chain = namespace(length=0) %}
{% set requested = "EXISTS (SELECT 1 FROM _requests)" %}
{% set ranking = requested ~ " AND " ~ pagerank.is_behind() %}

{% macro step(name, on_request=false) -%}
{% set chain.length = chain.length + 1 %}
CREATE OR REPLACE TRIGGER {{ made_trigger("fold_%02d_%s" | format(chain.length, name), schema ~ ".sync_requests") }}
AFTER INSERT ON {{ schema }}.sync_requests {{ "REFERENCING NEW TABLE AS _requests " if on_request }}FOR EACH STATEMENT
{{ caller() | trim }};

{% endmacro %}

-- Two folds at once both change this row, so the second fails instead of counting the log twice.
{% call step("claim", on_request=true) %}
UPDATE {{ schema }}._state SET folds = folds + CAST({{ engine.passes(engine.ID_CHECKS) }} AS integer)
WHERE {{ requested }}
{% endcall %}
{% call step("batch", on_request=true) %}
INSERT INTO {{ schema }}._batch SELECT * FROM {{ schema }}._netted WHERE {{ requested }}
{% endcall %}
{% call step("log", on_request=true) %}
DELETE FROM {{ schema }}._log WHERE {{ requested }}
{% endcall %}
{% if following.guarded %}
{% call step("guards", on_request=true) %}
{{ following.prune_guards(requested) }}
{% endcall %}
{% endif %}
{{ fold.steps(step, schema ~ "._batch") }}
{%- call step("unbatch") %}
DELETE FROM {{ schema }}._batch
{% endcall %}
{% call step("old_pageranks", on_request=true) %}
DELETE FROM {{ schema }}._pageranks WHERE {{ ranking }}
{% endcall %}
{% call step("new_pageranks", on_request=true) %}
INSERT INTO {{ schema }}._pageranks
{{ pagerank.boosts(ranking) }}
{% endcall %}
{% call step("damping", on_request=true) %}
{{ pagerank.note_damping() }} AND {{ ranking }}
{% endcall %}
{% call step("trust_log", on_request=true) %}
DELETE FROM {{ schema }}._trust_log WHERE {{ requested }}
{% endcall %}
