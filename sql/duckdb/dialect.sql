{# What the shared templates need from DuckDB. #}
{% set name = "duckdb" %}
{# Every step of a plan costs planning time, whether it runs or not. #}
{% set skips_unneeded_steps = false %}
{# An update of a keyed row is a delete and an insert, which one statement may do only once. #}
{% set row_key = "" %}
{% set computed_once = "" %}
{# Many keys are found by a scan of the whole table. #}
{% set has_indexes = false %}
{% set utc_now = "make_timestamp(epoch_us(now()))" %}
{% set fence = "" %}
{# A collation of our own would clash with that of any column that an id is joined to. So a loose default is refused. #}
{% set ID_CHECKS = [(
    "'a' = 'A' OR 'e' = chr(233)", "'default_collation makes different text ids equal: RESET it for this connection'"
)] if "text" in (model.user_type, model.item_type) else [] %}

{% import "model/gaps.sql" as gaps with context %}
{% import "standard.sql" as standard %}
{% set both, join_first = standard.both, standard.join_first %}

{% macro real(value) %}CAST({{ value }} AS double){% endmacro %}
{% macro id_type(kind) %}{{ "bigint" if kind == "integer" else kind }}{% endmacro %}
{% macro id_column(kind) %}{{ id_type(kind) }}{% endmacro %}
{% macro public_id_column(kind) %}{{ kind }}{% endmacro %}
{% macro as_id(value, kind) %}CAST({{ value }} AS {{ id_type(kind) }}){% endmacro %}
{% macro fail(message) %}error({{ message }}){% endmacro %}
{# IS TRUE makes the listed ids the side that is hashed, whatever the estimates say. #}
{% macro is_in(value, query) %}({{ value }} IN ({{ query }})) IS TRUE{% endmacro %}
{% macro in_argument(value, name) %}{{ value }} IN (SELECT unnest(_{{ name }}) FROM _arguments){% endmacro %}
{# One subquery to plan: only a missing list holds a NULL, since list_distinct drops any that are given. #}
{% macro in_argument_if_given(value, name) -%}
({{ value }} IN (SELECT unnest(coalesce(list_distinct(_{{ name }}), [NULL])) FROM _arguments)) IS NOT FALSE
{%- endmacro %}
{% macro join_many(table, alias, on, axis) %}JOIN {{ table }} AS {{ alias }} ON {{ on }}{% endmacro %}
{% macro only_if(condition) %}{% endmacro %}
{% macro in_one_snapshot_with(statement) %}{{ statement }};{% endmacro %}

{# True, unless one of `checks` (condition, message) raises its error. #}
{% macro passes(checks) -%}
{% if checks -%}
CASE
{% for condition, message in checks %}
    WHEN {{ condition }} THEN error({{ message }})
{% endfor %}
    ELSE true
END
{%- else -%}
true
{%- endif %}
{%- endmacro %}

{% macro lookup(table, alias, on, optional=false) -%}
{{ "LEFT " if optional }}JOIN {{ table }} AS {{ alias }} ON {{ on }}
{%- endmacro %}

{# Rows that are few, though estimated to be many. Through a list they count as one, and so are the side that is hashed. #}
{% macro few(query) -%}
(SELECT unnest(list(f), recursive := true) FROM ({{ query }}) AS f)
{%- endmacro %}

{# The first `count` rows per subject, numbered as `place`. A LIMIT is refused under a LATERAL call. #}
{% macro top(order, count, many, numbered=true) -%}
SELECT * FROM (
    SELECT t.*, row_number() OVER ({{ "PARTITION BY t.subject " if many }}ORDER BY {{ order }}) AS place
    FROM (
        {{ caller() | trim | indent(8) }}
    ) AS t
) AS t
WHERE t.place <= {{ count }}
{%- endmacro %}

{#
  For each of the `keys` of `rows`, the `count` least values of `number`, a row for each. Both are over `v`.
  A small heap for each key is far cheaper than a sort. That of `min` would take room for all `count` at once.
#}
{% macro least_numbers(rows, keys, number, count, in_order) -%}
SELECT {{ keys }}, unnest(min_by({{ number }}, {{ number }}, {{ count }})) AS number
FROM {{ rows }} AS v
GROUP BY {{ keys }}
{%- endmacro %}

{% macro view(name, public=false) -%}
CREATE OR REPLACE VIEW {{ made("VIEW", name) }} AS
{{ caller() | trim }};
{% endmacro %}

{#
  Macros paste their arguments in as text. They are bound once, before any table of ours is in scope,
  so that no name of ours can capture a name of the caller's.
#}
{% macro function(name, parameters, columns, checks=[]) -%}
{% set checks = [(
    schema ~ "._installation() <> " ~ installation | literal,
    "'this recommender is in an attached database, and the current one holds another: USE its database first'",
)] + ID_CHECKS + checks %}
{% if model.attached or model.attached_trust %}
{% set checks = checks + [gaps.CHECK] %}
{% endif %}
CREATE OR REPLACE MACRO {{ made("MACRO TABLE", name) }}(
{%- for p in parameters %}{{ p.name }}{{ " := " ~ p.default if p.default }}{{ ", " if not loop.last }}{% endfor -%}
) AS TABLE
WITH _arguments AS (
    SELECT * FROM (
        SELECT {% for p in parameters %}CAST({{ p.name }} AS {{ p.type }}) AS _{{ p.name }}{{ ", " if not loop.last }}{% endfor %}

    ) AS _a
    WHERE {{ passes(checks) | indent(4) }}
)
SELECT {% for column, type in columns %}CAST(_r.{{ column }} AS {{ type }}) AS {{ column }}{{ ", " if not loop.last }}{% endfor %}

FROM (
    {{ caller() | trim | indent(4) }}
) AS _r;
{% endmacro %}

{% macro argument(name) %}(SELECT _{{ name }} FROM _arguments){% endmacro %}
{% macro derived(expression) %}(SELECT {{ expression }} FROM _arguments){% endmacro %}
{% macro length(array) %}len({{ array }}){% endmacro %}

{# Two MERGE bodies under one event fail, so a delta is staged and applied by plain statements. #}
{% macro add_to(step, table, keys, sums, delta) -%}
{% set target, staged = schema ~ "." ~ table, schema ~ "." ~ table ~ "_delta" %}
{% set same %}{% for key in keys %}t.{{ key }} = d.{{ key }}{{ " AND " if not loop.last }}{% endfor %}{% endset %}
{% call step("stage" ~ table) %}
INSERT INTO {{ staged }}
SELECT d.*, t.n AS old_n
FROM (
    {{ delta | indent(4) }}
) AS d
LEFT JOIN {{ target }} AS t ON {{ same }}
{% endcall %}
{% call step("emptied" ~ table) %}
DELETE FROM {{ target }} AS t USING {{ staged }} AS d WHERE {{ same }} AND d.old_n + d.n = 0
{% endcall %}
{% call step("changed" ~ table) %}
UPDATE {{ target }} AS t SET {% for sum in sums %}{{ sum }} = t.{{ sum }} + d.{{ sum }}{{ ", " if not loop.last }}{% endfor %}

FROM {{ staged }} AS d WHERE {{ same }} AND d.old_n + d.n > 0
{% endcall %}
{% call step("new" ~ table) %}
INSERT INTO {{ target }}
SELECT {{ (keys + sums) | join(", ") }} FROM {{ staged }} WHERE old_n IS NULL AND n > 0 ORDER BY {{ keys | join(", ") }}
{% endcall %}
{% call step("unstage" ~ table) %}
DELETE FROM {{ staged }}
{% endcall %}
{%- endmacro %}

{% macro delete_keys(table, keys) -%}
DELETE FROM {{ table }} AS t USING {{ keys }} AS k WHERE t.user_id = k.user_id AND t.item_id = k.item_id
{%- endmacro %}

{% macro drop(object) -%}
DROP {{ object.kind | replace("USER ", "") }} IF EXISTS {{ object.sql_name }};
{%- endmacro %}
