{# A row if the schema must stay: it holds something, is someone else's, or is PostgreSQL's own. #}
{% macro schema_in_use() -%}
SELECT 1
FROM pg_namespace AS n
WHERE n.nspname = {{ model.schema | literal }}
  AND (n.nspname = 'public' OR NOT pg_has_role(n.nspowner, 'USAGE')
       OR EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = n.oid))
{%- endmacro %}
