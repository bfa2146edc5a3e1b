{#
  Triggers on an application's tables. Row triggers, because only they reach every partition and a
  logical replica. Tables and columns are found through the projection, under whatever names they have now.
#}
{% import "postgres/locking.sql" as locking with context %}
{% set SIGNED_ROWS = {"insert": {"NEW": 1}, "update": {"OLD": -1, "NEW": 1}, "delete": {"OLD": -1}} %}

{% macro trigger_function(name) -%}
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", name, []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {{ caller() | dollar_quoted }};
{% endmacro %}

{% macro table_of(function) -%}
(SELECT t.typrelid::regclass FROM pg_proc AS p JOIN pg_type AS t ON t.oid = p.proargtypes[0] WHERE p.oid = to_regproc({{ (schema ~ "." ~ function) | literal }}))
{%- endmacro %}

{# A query for the numbers of the columns that the projection's `functions` read. #}
{% macro columns_of(functions) -%}
SELECT refobjsubid FROM pg_depend
WHERE classid = 'pg_proc'::regclass AND refobjid = {{ table_of(functions[0]) }} AND refobjsubid > 0
  AND objid IN ({% for function in functions %}to_regproc({{ (schema ~ "." ~ function) | literal }}){{ ", " if not loop.last }}{% endfor %})
{%- endmacro %}

{# The caller's statement takes back the rows of a partition that is about to be emptied. #}
{% macro on_partition_truncate(name, function) -%}
{% set before, after = caller("\0").split("\0") %}
{% call trigger_function(name) %}
BEGIN
    -- A detached partition keeps this trigger.
    IF {{ table_of(function) }} IN (SELECT pg_partition_ancestors(TG_RELID)) THEN
        BEGIN
            -- An older snapshot would not see every row that goes.
            IF current_setting('transaction_isolation') = 'read committed' AND {{ schema }}._sees_all_of(TG_RELID) THEN
                EXECUTE {{ before | literal }} || TG_RELID::regclass || {{ after | literal }};
                RETURN NULL;
            END IF;
        EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
        END;
        INSERT INTO {{ schema }}._gaps VALUES (format('partition %s has been truncated', TG_RELID::regclass));
    END IF;
    RETURN NULL;
END
{% endcall %}
{%- endmacro %}

{# Creates those triggers that are missing or disabled, and takes no lock if there are none. #}
{% macro follow(role, view, fields, on_truncate, on_statement=none) -%}
{% set prefix = "_on_" ~ role %}
DO {% filter dollar_quoted %}
DECLARE
    followed regclass := {{ table_of(fields[0]) }};
    every_row text := format('ROW WHEN (%L::regclass IS NOT NULL)', {{ (schema ~ "." ~ view) | literal }});
    old_columns text;
    new_columns text;
    wanted record;
BEGIN
    IF to_regclass({{ (schema ~ "." ~ view) | literal }}) IS NULL THEN
        RAISE EXCEPTION 'the followed table, or a column of it, has been dropped: uninstall, and attach again';
    END IF;
    SELECT string_agg(format('OLD.%I', attname), ', ' ORDER BY attnum), string_agg(format('NEW.%I', attname), ', ' ORDER BY attnum)
    INTO old_columns, new_columns
    FROM pg_attribute
    WHERE attrelid = followed AND attnum IN (
        {{ columns_of(fields) | indent(8) }}
    );
    -- Triggers see NULL in a virtual column.
    IF EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = followed AND attgenerated = 'v' AND format('OLD.%I', attname) = ANY (string_to_array(old_columns, ', '))
    ) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'a virtual generated column cannot be followed: make it STORED';
    END IF;
    -- Each WHEN depends on every column, so that DROP COLUMN ... CASCADE takes the trigger along. It is parsed
    -- for each statement, and to name the view is the shortest way.
    -- An update is compared by its bytes: in some types two different ids are equal.
    FOR wanted IN
        WITH parts AS (SELECT followed AS relid, false AS isleaf UNION SELECT relid, isleaf FROM pg_partition_tree(followed) WHERE level > 0)
        SELECT * FROM (
            VALUES (followed, {{ followed_trigger(role ~ "_insert") | literal }}, 'AFTER INSERT', every_row, '{{ prefix }}_insert'),
                   (followed, {{ followed_trigger(role ~ "_delete") | literal }}, 'AFTER DELETE', every_row, '{{ prefix }}_delete'),
                   (followed, {{ followed_trigger(role ~ "_update") | literal }}, 'AFTER UPDATE', format('ROW WHEN (record_image_ne(ROW(%s), ROW(%s)))', old_columns, new_columns), '{{ prefix }}_update'),
                   (followed, {{ followed_trigger(role ~ "_truncate") | literal }}, 'AFTER TRUNCATE', 'STATEMENT', '{{ on_truncate }}')
            UNION ALL
            SELECT relid, {{ model.trigger_name(role ~ "_partition") | literal }}, 'BEFORE TRUNCATE', 'STATEMENT', '{{ prefix }}_partition_truncate'
            FROM parts JOIN pg_class AS c ON c.oid = relid WHERE isleaf AND c.relkind = 'r'
{% if on_statement %}
            UNION ALL
            SELECT relid, {{ model.trigger_name("fold") | literal }}, 'AFTER INSERT OR UPDATE OR DELETE', 'STATEMENT', '{{ on_statement }}' FROM parts
{% endif %}
        ) AS w (target, name, event, level, function)
        WHERE (
            SELECT bool_or(t.tgrelid = w.target) AND bool_and(t.tgenabled = 'A') FROM pg_trigger AS t
            WHERE t.tgname = w.name AND (t.tgrelid = w.target OR t.tgparentid <> 0)
        ) IS NOT TRUE
    LOOP
        {{ locking.displace_autovacuum("wanted.target") | indent(8) }}
        EXECUTE format(
            'CREATE OR REPLACE TRIGGER %1$I %2$s ON %3$s FOR EACH %4$s EXECUTE FUNCTION %5$s.%6$I(); ALTER TABLE %3$s ENABLE ALWAYS TRIGGER %1$I',
            wanted.name, wanted.event, wanted.target, wanted.level, {{ schema | literal }}, wanted.function
        );
    END LOOP;
END
{% endfilter %};
{%- endmacro %}
