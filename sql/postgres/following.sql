{#
  Triggers on an application's tables. Row triggers, because only they reach every partition and a
  logical replica. The tables and columns are found through the projection, under whatever names they have now.
#}
{% import "model/source.sql" as source with context %}
{% import "postgres/locking.sql" as locking with context %}
{% import "postgres/trust_copy.sql" as trust_copy with context %}
{% set folds, eager = model.folds_by_trigger("postgres"), model.folds_after("postgres") == 1 %}

{% macro tables() -%}
CREATE INDEX _gaps_any ON {{ schema }}._gaps (reason);
ALTER TABLE {{ schema }}._gaps REPLICA IDENTITY FULL;
{% if model.attached_trust %}

{{ trust_copy.table() }}
{% endif %}
{%- endmacro %}

{% macro recopy() %}{{ trust_copy.recopy() if model.attached_trust }}{% endmacro %}

{% macro trigger_function(name) -%}
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", name, []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {{ caller() | dollar_quoted }};
{% endmacro %}

{% macro table_of(function) -%}
(SELECT t.typrelid::regclass FROM pg_proc AS p JOIN pg_type AS t ON t.oid = p.proargtypes[0] WHERE p.oid = to_regproc({{ (schema ~ "." ~ function) | literal }}))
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
    old_columns text;
    new_columns text;
    wanted record;
BEGIN
    IF to_regclass({{ (schema ~ "." ~ view) | literal }}) IS NULL{% if "_matches" in fields %} OR to_regproc({{ (schema ~ "._matches") | literal }}) IS NULL OR to_regproc({{ (schema ~ "._stated_rating_of") | literal }}) IS NULL{% endif %} THEN
        RAISE EXCEPTION 'the followed table, or a column of it, has been dropped: uninstall, and attach again';
    END IF;
    SELECT string_agg(format('OLD.%I', attname), ', ' ORDER BY attnum), string_agg(format('NEW.%I', attname), ', ' ORDER BY attnum)
    INTO old_columns, new_columns
    FROM pg_attribute
    WHERE attrelid = followed AND attnum IN (
        SELECT refobjsubid FROM pg_depend
        WHERE classid = 'pg_proc'::regclass AND refobjid = followed AND refobjsubid > 0
          AND objid IN ({% for field in fields %}{{ (schema ~ "." ~ field) | literal }}::regproc{{ ", " if not loop.last }}{% endfor %})
    );
    -- Triggers see NULL in a virtual column.
    IF EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = followed AND attgenerated = 'v' AND format('OLD.%I', attname) = ANY (string_to_array(old_columns, ', '))
    ) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'a virtual generated column cannot be followed: make it STORED';
    END IF;
    -- Each WHEN names every column, so that DROP COLUMN ... CASCADE takes the trigger along.
    -- An update is compared by its bytes: in some types two different ids are equal.
    FOR wanted IN
        WITH parts AS (SELECT followed AS relid, false AS isleaf UNION SELECT relid, isleaf FROM pg_partition_tree(followed) WHERE level > 0)
        SELECT * FROM (
            VALUES (followed, {{ followed_trigger(role ~ "_insert") | literal }}, 'AFTER INSERT', format('ROW WHEN (num_nonnulls(%s) > 1)', new_columns), '{{ prefix }}_row'),
                   (followed, {{ followed_trigger(role ~ "_delete") | literal }}, 'AFTER DELETE', format('ROW WHEN (num_nonnulls(%s) > 1)', old_columns), '{{ prefix }}_row'),
                   (followed, {{ followed_trigger(role ~ "_update") | literal }}, 'AFTER UPDATE', format('ROW WHEN (record_image_ne(ROW(%s), ROW(%s)))', old_columns, new_columns), '{{ prefix }}_row'),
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

{% macro ratings() -%}
{% call trigger_function("_on_ratings_row") %}
DECLARE
{% for row in ["old", "new"] %}
    {{ row }}_user {{ engine.id_column(model.user_type) }};
    {{ row }}_item {{ engine.id_column(model.item_type) }};
    {{ row }}_value integer;
{% endfor %}
    rating double precision;
BEGIN
{% for row, absent in [("old", "INSERT"), ("new", "DELETE")] %}
    IF TG_OP <> '{{ absent }}' THEN
        {{ row }}_user := {{ schema }}._user_of({{ row | upper }});
        {{ row }}_item := {{ schema }}._item_of({{ row | upper }});
        rating := {{ schema }}._rating_of({{ row | upper }});
        IF {{ row }}_user IS NOT NULL AND {{ row }}_item IS NOT NULL THEN
            {{ row }}_value := {{ source.followed_value(row ~ "_user", row ~ "_item", "rating") }};
        END IF;
    END IF;
{% endfor %}
    IF (old_value IS NULL AND new_value IS NULL) OR (old_user = new_user AND old_item = new_item AND old_value = new_value) THEN
        RETURN NULL;
    END IF;
{% for row, sign in [("old", -1), ("new", 1)] %}
    IF {{ row }}_value IS NOT NULL THEN
        INSERT INTO {{ schema }}._log (user_id, item_id, value, sign) VALUES ({{ row }}_user, {{ row }}_item, {{ row }}_value, {{ sign }});
    END IF;
{% endfor %}
{% if folds %}
{# An eager model folds after the statement. This turn is for writes that fire no statement trigger. #}
    IF nextval({{ (schema ~ "._writes") | literal }}) % {{ 100 if eager else model.folds_after("postgres") }} = 0 THEN
        PERFORM {{ schema }}._fold_if_free(1);
    END IF;
{% endif %}
    RETURN NULL;
END
{% endcall %}

{% call trigger_function("_on_ratings_statement") %}
BEGIN
{% if folds and eager %}
    -- Reading the log could make a SERIALIZABLE writer conflict.
    IF current_setting('transaction_isolation') = 'read committed' THEN
        PERFORM {{ schema }}._fold_if_free() WHERE EXISTS (SELECT FROM {{ schema }}._log);
    END IF;
{% endif %}
    RETURN NULL;
END
{% endcall %}

{% call(partition) on_partition_truncate("_on_ratings_partition_truncate", "_user_of") %}
INSERT INTO {{ schema }}._log (user_id, item_id, value, sign)
SELECT user_id, item_id, value, -1
FROM ({{ source.classed("(SELECT %s._user_of(r.*) AS user_id, %s._item_of(r.*) AS item_id, %s._rating_of(r.*) AS rating FROM ONLY %s AS r OFFSET 0)" % (schema, schema, schema, partition)) }}) AS s
WHERE value IS NOT NULL
{% endcall %}

{% set fields = ["_user_of", "_item_of"] + (["_stated_rating_of", "_matches"] if model.attached.where else ["_rating_of"]) %}
{{ follow("ratings", "_followed", fields, "_on_truncate", "_on_ratings_statement" if folds and eager) }}
{% endmacro %}

{% macro trust() -%}
{% call trigger_function("_on_trust_row") %}
BEGIN
{% for row, absent, sign in [("OLD", "INSERT", -1), ("NEW", "DELETE", 1)] %}
    IF TG_OP <> '{{ absent }}' THEN
        {{ trust_copy.append("(" ~ trust_copy.fields(row) ~ ")", sign) | indent(8) }};
    END IF;
{% endfor %}
    INSERT INTO {{ schema }}._trust_log DEFAULT VALUES;
    RETURN NULL;
END
{% endcall %}

{% call trigger_function("_on_trust_truncate") %}
BEGIN
    TRUNCATE {{ schema }}._trust_rows;
    INSERT INTO {{ schema }}._trust_log DEFAULT VALUES;
    RETURN NULL;
END
{% endcall %}

{% call(partition) on_partition_truncate("_on_trust_partition_truncate", "_truster_of") %}
WITH noted AS (INSERT INTO {{ schema }}._trust_log DEFAULT VALUES)
{{ trust_copy.append("(" ~ trust_copy.fields("r.*") ~ " FROM ONLY " ~ partition ~ " AS r)", -1) }}
{% endcall %}

-- The marks are cleared only under the fold lock, which makes that the moment to net the copy.
{% call trigger_function("_on_trust_ranked") %}
BEGIN
    {{ trust_copy.compact() | indent(4) }};
    RETURN NULL;
END
{% endcall %}

{{ follow("trust", "_followed_trust", ["_truster_of", "_trustee_of"], "_on_trust_truncate") }}
{% endmacro %}

{# Within `patiently`: waits out the writers that still run the old trigger functions. #}
{% macro outwait_writers() -%}
{{ locking.displace_autovacuum(table_of("_user_of")) }}
EXECUTE format('LOCK TABLE %s IN SHARE MODE', {{ table_of("_user_of") }});
{%- endmacro %}
