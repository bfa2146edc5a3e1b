{# What the shared templates need from Spark SQL, in a session set up by icfsql/spark/workspace.py. #}
{% set name = "spark" %}
{% set skips_unneeded_steps = false %}
{% set has_indexes = false %}
{% set computed_once = "" %}
{% set fence = "" %}
{% set SPLIT_TABLES = ["_by_user", "_by_item", "_user_rows", "_item_rows", "_user_ratings", "_item_ratings"] %}

{% macro real(value) %}CAST({{ value }} AS double){% endmacro %}
{% macro id_type(kind) %}{{ "bigint" if kind in ("integer", "bigint") else "string" }}{% endmacro %}
{% macro as_id(value, kind) %}CAST({{ value }} AS {{ id_type(kind) }}){% endmacro %}
{% macro is_in(value, query) %}{{ value }} IN ({{ query }}){% endmacro %}
{% macro in_argument(value, name) %}array_contains({{ argument(name) }}, {{ value }}){% endmacro %}
{% macro in_argument_if_given(value, name) %}({{ argument(name) }} IS NULL OR {{ in_argument(value, name) }}){% endmacro %}
{% macro only_if(condition) %}{% endmacro %}
{% macro few(query) %}({{ query }}){% endmacro %}

{# Subqueries over one row of constants, as these are, become constants when Spark plans. #}
{% macro argument(name) %}(SELECT _{{ name }} FROM _arguments){% endmacro %}
{% macro derived(expression) %}(SELECT {{ expression }} FROM _arguments){% endmacro %}

{# Ratings that are looked up by one id are many for each. #}
{% macro lookup(table, alias, on, optional=false) -%}
{% if table.split(".")[-1] in SPLIT_TABLES and " AND " not in on and not optional -%}
{{ join_many(table, alias, on, "user" if on.startswith(alias ~ ".user_id") else "item") }}
{%- else -%}
{{ "LEFT " if optional }}JOIN {{ table }} AS {{ alias }} ON {{ on }}
{%- endif %}
{%- endmacro %}

{#
  A join on an id of `axis` that multiplies rows. `on` is `alias.column = value`. One task would get all of
  an id, and Spark's own skew handling sees only a join's input, which is small. So a heavy id's rows are
  dealt into blocks, and each row that asks for them is sent to every block. The hint rules out a broadcast,
  which would leave the work wherever those rows happen to lie.
#}
{% macro join_many(table, alias, on, axis) -%}
{% set column, value = on.removeprefix(alias ~ ".").split(" = ") %}
{% set blocks, asked = schema ~ "._" ~ axis ~ "_blocks", alias ~ "_asked" %}
LEFT JOIN (SELECT /*+ BROADCAST(h) */ h.heavy_id, h.block FROM {{ blocks }} AS h) AS {{ asked }} ON {{ asked }}.heavy_id = {{ value }}
JOIN (
    SELECT /*+ MERGE(t) */ * FROM (
        SELECT /*+ BROADCAST(h) */ t.*, coalesce(pmod(xxhash64(t.{{ dealt_by(column, axis) }}), h.blocks), 0) AS block
        FROM {{ table }} AS t
        LEFT JOIN {{ blocks }} AS h ON h.heavy_id = t.{{ column }} AND h.block = 0
    ) AS t
) AS {{ alias }} ON {{ on }} AND {{ alias }}.block = coalesce({{ asked }}.block, 0)
{%- endmacro %}

{% macro dealt_by(column, axis) %}{{ "b" if column == "a" else other[axis] ~ "_id" }}{% endmacro %}

{# Two rows from each of `table`, which a union would compute twice. #}
{% macro both(table, one, other) -%}
SELECT stack(2, {{ (one + other) | join(", ") }}) AS ({{ one | join(", ") }}) FROM {{ table }}
{%- endmacro %}

{# Joins the rows whose `place` is at most `count`. As an inequality, it would compare every two rows. #}
{% macro join_first(alias, count) -%}
CROSS JOIN LATERAL explode(sequence(1, {{ count }})) AS wanted (place)
JOIN (
    {{ caller() | trim | indent(4) }}
) AS {{ alias }} ON {{ alias }}.place = wanted.place
{%- endmacro %}

{% import "duckdb/dialect.sql" as duckdb with context %}
{% set top = duckdb.top %}

{% macro least_numbers(rows, keys, number, count, in_order) -%}
SELECT {{ keys }}, v.number
FROM (
    SELECT {{ keys }}, {{ number }} AS number, row_number() OVER (PARTITION BY {{ keys }} ORDER BY {{ number }}) AS place
    FROM {{ rows }} AS v
) AS v
WHERE v.place <= {{ count }}
{%- endmacro %}

{% macro view(name, public=false) -%}
CREATE OR REPLACE TEMPORARY VIEW {{ name }} AS
{{ caller() | trim }};
{% endmacro %}
