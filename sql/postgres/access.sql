{# Nobody but the owner has any right until one is granted. #}

{# The rows of an inventory, which is JSON. #}
{% macro inventory(json) -%}
json_to_recordset(({{ json }})::json) AS o (kind text, name text, sql_name text, public boolean)
{%- endmacro %}

{% macro installed() %}{{ inventory("SELECT objects FROM " ~ schema ~ "._model") }}{% endmacro %}

{# Every right that another role has on the objects called `names`. No function of ours is overloaded. #}
{% macro rights(names) -%}
SELECT o.target, o.columns, a.privilege_type, a.is_grantable,
       CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
FROM (
    SELECT 'TABLE', relnamespace, relname, '', relowner, relacl FROM pg_class
    UNION ALL
    SELECT 'TABLE', relnamespace, relname, format('(%I)', attname), relowner, attacl
    FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid WHERE attacl IS NOT NULL AND NOT attisdropped
    UNION ALL
    SELECT 'FUNCTION', pronamespace, proname, '', proowner, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
) AS f (kind, namespace, name, columns, owner, acl),
    LATERAL (SELECT format('%s %s.%I', f.kind, {{ schema | literal }}, f.name) AS target, f.columns) AS o,
    aclexplode(f.acl) AS a
WHERE f.namespace = {{ schema | literal }}::regnamespace AND f.name IN ({{ names }}) AND a.grantee <> f.owner
{%- endmacro %}

{# Functions are open to all by default, and ALTER DEFAULT PRIVILEGES may have opened more. #}
{% macro close_new_objects() -%}
DO {% filter dollar_quoted %}
DECLARE
    made text[] := ARRAY[{{ objects | rejectattr("kind", "eq", "TRIGGER") | map(attribute="name") | reject("in", adopted) | map("literal") | join(", ") }}];
    held record;
BEGIN
    FOR held IN
        SELECT DISTINCT target, grantee FROM (
            {{ rights("SELECT unnest(made) EXCEPT SELECT o.name FROM " ~ installed()) }}
        ) AS r
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', held.target, held.grantee);
    END LOOP;
END
{% endfilter %};
{%- endmacro %}

{# A new partition gets its parent's triggers, so whoever creates one needs the right to their functions. #}
{% macro open_to_partition_owners() -%}
DO {% filter dollar_quoted %}
DECLARE
    needed record;
BEGIN
    FOR needed IN
        SELECT DISTINCT p.oid::regprocedure AS function, c.relowner::regrole AS owner
        FROM pg_trigger AS t JOIN pg_proc AS p ON p.oid = t.tgfoid JOIN pg_class AS c ON c.oid = t.tgrelid
        WHERE p.pronamespace = {{ schema | literal }}::regnamespace AND c.relkind = 'p' AND c.relowner <> p.proowner
          AND p.proname ~ '^_on_(ratings|trust)_(insert|update|delete)$'
    LOOP
        EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %s', needed.function, needed.owner);
    END LOOP;
END
{% endfilter %};
{%- endmacro %}

{# The statements that would give today's rights again. #}
{% macro grants() -%}
SELECT format('GRANT %s %s ON %s TO %s%s;', privilege_type, columns, target, grantee, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
FROM ({{ rights("SELECT o.name FROM " ~ installed()) }}) AS r
{%- endmacro %}

{% macro reader_functions() -%}
{% for verb, preposition in [("grant", "TO"), ("revoke", "FROM")] %}

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", verb ~ "_reader", ["text"]) }}(role_name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
DECLARE
    privilege text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role_name) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('there is no role %s', role_name);
    END IF;
    IF role_name = (SELECT tableowner FROM pg_tables WHERE schemaname = {{ model.schema | literal }} AND tablename = '_model') THEN
        RETURN;
    END IF;
{% if verb == "grant" %}
    EXECUTE format('GRANT USAGE ON SCHEMA %s TO %I', {{ schema | literal }}, role_name);
{% endif %}
    FOR privilege IN
        SELECT CASE o.kind WHEN 'FUNCTION' THEN 'EXECUTE ON FUNCTION ' ELSE 'SELECT ON ' END || o.sql_name
        FROM {{ installed() }}
        WHERE o.public
    LOOP
        EXECUTE format('{{ verb | upper }} %s {{ preposition }} %I', privilege, role_name);
    END LOOP;
END
{% endfilter %};
{% endfor %}
{%- endmacro %}
