{# Each script is one statement: all or nothing under psql, and at home inside a migration's transaction. #}
{% import "postgres/access.sql" as access with context %}
{% import "postgres/catalog.sql" as catalog with context %}
{% import "postgres/locking.sql" as locking with context %}

{% macro install(parts) -%}
{% if model.attached %}
-- Creates a recommender that follows a table. It is incomplete until, after this has committed, you run
-- its function rebuild(), which reads the rows that are already there and blocks no writer.
{% else %}
-- Creates an empty recommender.
{% endif %}
DO {% filter dollar_quoted %}
BEGIN
{{ parts.projection }}{{ parts.tables }}{{ parts.indexes }}{{ parts.routines }}
{{ parts.live_triggers }}{{ parts.register }}
END
{% endfilter %};
{%- endmacro %}

{% macro backfill() -%}
-- Reads the rows that the followed table already holds. Writers go on meanwhile.
SELECT {{ schema }}.rebuild();
{%- endmacro %}

{# Driven by the stored inventory, so it fits whatever was installed. #}
{% macro uninstall(drop_data, drop_views) -%}
-- Removes a recommender{{ "" if drop_data else ", and keeps those of its tables that hold ratings, trust or titles" }}.
{% set removal %}
DECLARE
    going record;
    holds_data boolean := false;
    dependents text;
    ours oid[];
    inventory text;
BEGIN
    IF to_regclass({{ (schema ~ "._model") | literal }}) IS NULL THEN
        RAISE EXCEPTION 'no recommender in schema %', {{ model.schema | literal }};
    END IF;
    -- A write in this transaction may have left a fold for its commit.
    IF EXISTS (SELECT FROM pg_constraint WHERE conname = 'icf_turn' AND connamespace = {{ schema | literal }}::regnamespace) THEN
        SET CONSTRAINTS {{ schema }}.icf_turn IMMEDIATE;
    END IF;
    ours := ARRAY(
        SELECT p.oid FROM pg_proc AS p JOIN {{ access.installed() }} ON o.name = p.proname AND o.kind = 'FUNCTION'
        WHERE p.pronamespace = {{ schema | literal }}::regnamespace
    );
    FOR going IN
        SELECT tgrelid::regclass AS name FROM pg_trigger WHERE tgfoid = ANY (ours) AND tgparentid = 0
        UNION
        SELECT to_regclass(o.sql_name) FROM {{ access.installed() }} WHERE o.kind LIKE '%TABLE' AND to_regclass(o.sql_name) IS NOT NULL
    LOOP
        {{ locking.displace_autovacuum("going.name") | indent(8) }}
    END LOOP;
    FOR going IN SELECT tgname, tgrelid::regclass FROM pg_trigger WHERE tgfoid = ANY (ours) AND tgparentid = 0 LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', going.tgname, going.tgrelid);
    END LOOP;
    SELECT objects INTO inventory FROM {{ schema }}._model;
    FOR going IN
        SELECT * FROM (SELECT o.*, row_number() OVER () AS place FROM {{ access.inventory("inventory") }}) AS o
        WHERE kind <> 'TRIGGER' ORDER BY place DESC
    LOOP
{% if not drop_data %}
        IF going.kind = 'USER TABLE' AND to_regclass(going.sql_name) IS NOT NULL THEN
            EXECUTE format('LOCK TABLE %s', going.sql_name);
            EXECUTE format('SELECT EXISTS (SELECT FROM %s)', going.sql_name) INTO holds_data;
            -- An older snapshot cannot tell that a table is empty.
            CONTINUE WHEN holds_data OR current_setting('transaction_isolation') <> 'read committed';
        END IF;
{% endif %}
        EXECUTE format('DROP %s IF EXISTS %s{{ " CASCADE" if drop_views }}', replace(going.kind, 'USER ', ''), going.sql_name);
    END LOOP;
    IF NOT EXISTS (
        {{ catalog.schema_in_use() }}
    ) THEN
        DROP SCHEMA {{ schema }};
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
    RAISE dependent_objects_still_exist USING MESSAGE = format(
        'nothing was removed, because %s: drop that first, or use --drop-views', split_part(dependents, E'\n', 1)
    );
END;
{% endset %}
{{ locking.patiently(removal) }}
{%- endmacro %}
