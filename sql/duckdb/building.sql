{# The steps of a rebuild or a sync that differ by engine. #}
{% import "model/budget.sql" as budget with context %}
{% import "model/pagerank.sql" as pagerank with context %}

{% macro claim() -%}
UPDATE {{ schema }}._state SET folds = folds + 1;
{%- endmacro %}

{% macro rank() -%}
DELETE FROM {{ schema }}._trust_log;
DELETE FROM {{ schema }}._pageranks;
INSERT INTO {{ schema }}._pageranks
{{ pagerank.boosts() }};
{{ pagerank.note_damping() }};
{%- endmacro %}

{% macro fold_will_do() %}{{ budget.fold_will_do() }}{% endmacro %}
{% macro work() %}SELECT (SELECT count(*) FROM {{ schema }}._log), EXISTS (SELECT 1 FROM {{ schema }}._gaps), {{ pagerank.is_behind() }}{% endmacro %}

{# A trigger cannot delete from its own table, so served requests are cleared here. #}
{% macro fold_all() -%}
INSERT INTO {{ schema }}.sync_requests DEFAULT VALUES;
DELETE FROM {{ schema }}.sync_requests;
{%- endmacro %}
