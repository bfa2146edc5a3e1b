{# What the shared templates need from PostgreSQL. #}
{% set name = "postgres" %}
{# Plans are cached, and a branch behind a false condition never runs. #}
{% set skips_unneeded_steps = true %}
{# Functions forbid sequential scans, so even a table of one row needs an index. #}
{% set row_key = " PRIMARY KEY" %}
{# Inlined, a CTE's expressions would be computed again for every row that joins it. #}
{% set computed_once = "MATERIALIZED " %}
{% set utc_now = "(now() AT TIME ZONE 'UTC')" %}
{% set has_indexes = true %}
{# Ends a subquery that must be computed as written, and not merged into the one around it. #}
{% set fence = " OFFSET 0" %}

{% import "model/gaps.sql" as gaps with context %}
{% import "standard.sql" as standard %}
{% set both, join_first = standard.both, standard.join_first %}

{% macro real(value) %}CAST({{ value }} AS double precision){% endmacro %}
{% macro id_type(kind) %}{{ "bigint" if kind == "integer" else kind }}{% endmacro %}
{# Ties break by code point, as on DuckDB, whatever the database's locale. #}
{% macro collation(kind) %}{{ ' COLLATE "C"' if kind == "text" }}{% endmacro %}
{% macro id_column(kind) %}{{ id_type(kind) }}{{ collation(kind) }}{% endmacro %}
{% macro public_id_column(kind) %}{{ kind }}{{ collation(kind) }}{% endmacro %}
{% macro as_id(value, kind) %}CAST({{ value }} AS {{ id_type(kind) }}){{ collation(kind) }}{% endmacro %}
{% macro fail(message) %}{{ schema }}._fail({{ message }}){% endmacro %}
{# IS TRUE keeps this a hashed subplan. As a join it could be planned as a nested loop. #}
{% macro is_in(value, query) %}({{ value }} IN ({{ query }})) IS TRUE{% endmacro %}
{% macro few(query) %}({{ query }}){% endmacro %}
{% macro in_argument(value, name) %}{{ value }} IN (SELECT unnest(_{{ name }})){% endmacro %}
{% macro in_argument_if_given(value, name) %}(_{{ name }} IS NULL OR {{ in_argument(value, name) }}){% endmacro %}
{% macro join_many(table, alias, on, axis) %}JOIN {{ table }} AS {{ alias }} ON {{ on }}{% endmacro %}
{% macro only_if(condition) %} AND {{ condition }}{% endmacro %}
{% macro in_one_snapshot_with(statement) %}WITH done AS ({{ statement }}){% endmacro %}

{# One index probe per row. OFFSET 0 holds the planner to that, however stale its statistics are. #}
{% macro lookup(table, alias, on, optional=false) -%}
{{ "LEFT" if optional else "CROSS" }} JOIN LATERAL (SELECT * FROM {{ table }} AS {{ alias }} WHERE {{ on }} OFFSET 0) AS {{ alias }}{{ " ON true" if optional }}
{%- endmacro %}

{# The first `count` rows, perhaps `numbered` as `place`. Calls here always have one subject. #}
{% macro top(order, count, many, numbered=true) -%}
SELECT t.*{{ ", row_number() OVER (ORDER BY " ~ order ~ ") AS place" if numbered }}
FROM (
    SELECT * FROM (
        {{ caller() | trim | indent(8) }}
    ) AS t
    ORDER BY {{ order }}
    LIMIT {{ count }}
) AS t
{%- endmacro %}

{#
  For each of the `keys` of `rows`, the `count` least values of `number`, a row for each. Both are over `v`.
  If the rows come `in_order`, hashing keeps it, and saves a sort.
#}
{% macro least_numbers(rows, keys, number, count, in_order) -%}
SELECT {{ keys }}, unnest((array_agg({{ number }}{{ "" if in_order else " ORDER BY " ~ number }}))[:{{ count }}]) AS number
FROM {{ rows }} AS v
GROUP BY {{ keys }}
OFFSET 0
{%- endmacro %}

{% macro view(name, public=false) -%}
CREATE OR REPLACE VIEW {{ made("VIEW", name, public=public) }} AS
{{ caller() | trim }};
{% endmacro %}

{# One cached plan serves tables of any size: index probes only, and no compilation. #}
{% macro routine_options(volatility="VOLATILE") -%}
LANGUAGE plpgsql {{ volatility }} SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan
SET max_parallel_workers_per_gather = 0 SET work_mem = '64MB'
{%- endmacro %}

{% macro function(name, parameters, columns, checks=[]) -%}
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", name, parameters | map(attribute="type") | list, public=true) }}(
{% for p in parameters %}
    {{ p.name }} {{ p.type }}{{ " DEFAULT " ~ p.default if p.default }}{{ "," if not loop.last }}
{% endfor %}
) RETURNS TABLE ({% for column, type in columns %}{{ column }} {{ type }}{{ ", " if not loop.last }}{% endfor %})
{{ routine_options("STABLE") }}
{# Row counts here cannot be estimated. Hashing is never far from the best, where a loop or a sort can be. #}
SET enable_nestloop = off SET enable_mergejoin = off SET enable_sort = off ROWS 10
AS {% filter dollar_quoted %}
#variable_conflict use_column
DECLARE
{% for p in parameters %}
    _{{ p.name }} ALIAS FOR ${{ loop.index }};
{% endfor %}
BEGIN
{% for condition, message in checks %}
    IF {{ condition }} THEN
        PERFORM {{ fail(message) }};
    END IF;
{% endfor %}
    -- TRUNCATE locks this table first too, so the two cannot deadlock.
    PERFORM FROM {{ schema }}._state WHERE false;
    IF {{ gaps.CHECK[0] }} THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = {{ gaps.CHECK[1] }};
    END IF;
    RETURN QUERY
    SELECT {% for column, type in columns %}CAST(_r.{{ column }} AS {{ type }}){{ ", " if not loop.last }}{% endfor %}

    FROM (
        {{ caller() | trim | indent(8) }}
    ) AS _r;
END
{% endfilter %};
{% endmacro %}

{% macro argument(name) %}_{{ name }}{% endmacro %}
{% macro derived(expression) %}({{ expression }}){% endmacro %}
{% macro length(array) %}cardinality({{ array }}){% endmacro %}

{# Runs inside the fold function, which declares `emptied`. #}
{% macro add_to(step, table, keys, sums, delta) -%}
{% call step("add" ~ table) %}
WITH written AS (
    INSERT INTO {{ schema }}.{{ table }} AS t ({{ (keys + sums) | join(", ") }})
    SELECT * FROM (
        {{ delta | indent(8) }}
    ) AS d
    WHERE {% for sum in sums %}d.{{ sum }} <> 0{{ " OR " if not loop.last }}{% endfor %}

    ORDER BY {{ keys | join(", ") }}
    ON CONFLICT ({{ keys | join(", ") }}) DO UPDATE
    SET {% for sum in sums %}{{ sum }} = t.{{ sum }} + excluded.{{ sum }}{{ ", " if not loop.last }}{% endfor %}

    RETURNING t.ctid AS address, t.n
)
SELECT array_agg(address) INTO emptied FROM written WHERE n = 0
{% endcall %}
{% call step("emptied" ~ table) %}
DELETE FROM {{ schema }}.{{ table }} WHERE ctid = ANY (emptied)
{% endcall %}
{%- endmacro %}

{% macro delete_keys(table, keys) -%}
DELETE FROM {{ table }}
WHERE ctid = ANY (ARRAY(
    SELECT t.ctid
    FROM {{ keys }} AS k
    CROSS JOIN LATERAL (SELECT ctid FROM {{ table }} WHERE user_id = k.user_id AND item_id = k.item_id OFFSET 0) AS t
))
{%- endmacro %}

{% macro drop(object) -%}
{% if object.name == "icf_turn" %}
{# A fold that waits for this transaction's commit would block the drop. #}
DO {{ ("BEGIN SET CONSTRAINTS " ~ schema ~ ".icf_turn IMMEDIATE; EXCEPTION WHEN undefined_object THEN NULL; END") | dollar_quoted }};
{% endif %}
DROP {{ object.kind | replace("USER ", "") }} IF EXISTS {{ object.sql_name }};
{%- endmacro %}
