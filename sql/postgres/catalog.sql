{# A row if the schema must stay: it holds something, is someone else's, or is PostgreSQL's own. #}
{% macro schema_in_use() -%}
SELECT 1
FROM pg_namespace AS n
WHERE n.nspname = {{ model.schema | literal }}
  AND (n.nspname = 'public' OR NOT pg_has_role(n.nspowner, 'USAGE')
       OR EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = n.oid))
{%- endmacro %}

{% macro relation(followed) %}to_regclass({{ followed.sql_name | literal }}){% endmacro %}

{# Whether an index keeps the rows of `table` apart by the columns whose numbers are in the array `among`. #}
{% macro is_distinct(table, among) -%}
EXISTS (
    SELECT FROM pg_index
    WHERE indrelid = {{ table }} AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL
      AND (CAST(indkey AS smallint[]))[:indnkeyatts - 1] <@ CAST({{ among }} AS smallint[])
)
{%- endmacro %}

{% macro find(followed) -%}
SELECT n.nspname, c.relname, EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary),
       {{ is_distinct("c.oid", "ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = c.oid AND attname IN (%s))" % followed.columns[:2] | map("literal") | join(", ")) }}
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.oid = {{ relation(followed) }}
{%- endmacro %}

{# A domain counts as its base type. A numeric id becomes text, since even numeric(9) can hold NaN. #}
{% macro columns(followed) -%}
WITH RECURSIVE typed AS (
    SELECT attname, attgenerated, atttypid AS type, atttypmod AS modifier
    FROM pg_attribute WHERE attrelid = {{ relation(followed) }} AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attname, attgenerated, typbasetype, typtypmod FROM typed JOIN pg_type ON oid = type AND typtype = 'd'
)
SELECT attname::text AS name, format_type(type, modifier) AS type,
       CASE WHEN typname IN ('int2', 'int4') THEN 'integer'
            WHEN typname = 'int8' THEN 'bigint'
            WHEN typname = 'uuid' THEN 'uuid'
            WHEN typcategory = 'S' OR format_type(type, modifier) LIKE 'numeric(%,0)' THEN 'text'
       END AS id_type,
       typname IN ('int2', 'int4', 'int8', 'float4', 'float8', 'numeric') AS is_number
FROM typed JOIN pg_type ON oid = type AND typtype <> 'd'
{%- endmacro %}

{# By INHERITS. A partition gets its parent's triggers, and such a child does not. #}
{% macro has_children(table) -%}
EXISTS (SELECT FROM pg_inherits JOIN pg_class AS parent ON parent.oid = inhparent WHERE inhparent = {{ table }} AND parent.relkind = 'r')
{%- endmacro %}

{% macro table_fault(followed) -%}
{% set name = followed | string | literal %}
SELECT CASE
    WHEN c.oid IS NULL THEN 'there is no table ' || {{ name }}
    WHEN c.relkind NOT IN ('r', 'p') OR c.relpersistence <> 'p'
    THEN {{ name }} || ' is a view, or a foreign, temporary or unlogged table: attach an ordinary table'
    WHEN {{ has_children("c.oid") }}
    THEN {{ name }} || ' has inheritance children, whose writes its triggers would miss'
    WHEN NOT pg_has_role(c.relowner, 'USAGE')
    THEN 'only the owner of ' || {{ name }} || ' can attach it, and that is ' || c.relowner::regrole
    WHEN row_security_active(c.oid) THEN 'row-level security hides rows of ' || {{ name }} || ' from ' || current_user
END AS message
FROM (SELECT 1) AS one
LEFT JOIN pg_class AS c ON c.oid = {{ relation(followed) }}
{%- endmacro %}

{% macro comments() -%}
SELECT c.relname, obj_description(c.oid, 'pg_class')
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE n.nspname = {{ model.schema | literal }} AND c.relkind IN ('r', 'p')
{%- endmacro %}

{# IF NOT EXISTS would need the right to create schemas even when an administrator has made this one. #}
{% macro create_schema() -%}
DO {% filter dollar_quoted %}
BEGIN
    IF to_regnamespace({{ schema | literal }}) IS NULL THEN
        CREATE SCHEMA {{ schema }};
    END IF;
END
{% endfilter %};
{%- endmacro %}

{# Counts that need a scan. A function, because those that a view calls are checked against its reader. #}
{% macro census(query) -%}
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_census", [], public=true) }}() RETURNS TABLE (left_out bigint, trust bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {{ (query ~ "\n") | dollar_quoted }};
{%- endmacro %}
