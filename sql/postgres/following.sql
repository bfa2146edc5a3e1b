{# What a write to a followed table does to the recommender. #}
{% import "model/netting.sql" as netting with context %}
{% import "model/source.sql" as source with context %}
{% import "postgres/locking.sql" as locking with context %}
{% import "postgres/trust_copy.sql" as trust_copy with context %}
{% from "postgres/row_triggers.sql" import follow, on_partition_truncate, table_of, trigger_function with context %}
{% set folds, eager = model.folds_by_trigger("postgres"), model.folds_after("postgres") == 1 %}

{% macro tables() -%}
CREATE INDEX _gaps_any ON {{ schema }}._gaps (reason);
ALTER TABLE {{ schema }}._gaps REPLICA IDENTITY FULL;
{% if model.attached_trust %}

{{ trust_copy.table() }}
{% endif %}
{%- endmacro %}

{% macro recopy() %}{{ trust_copy.recopy() if model.attached_trust }}{% endmacro %}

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
        PERFORM {{ schema }}._fold_if_free() WHERE EXISTS (SELECT FROM {{ netting.all_of() }});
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

-- A sound trigger is left alone, since replacing it would hold up their writers.
{% set marks = schema ~ "._trust_log" %}
DO {% filter dollar_quoted %}
BEGIN
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = {{ marks | literal }}::regclass AND tgenabled IN ('O', 'A')) THEN
        CREATE OR REPLACE TRIGGER {{ made_trigger("icf_compact", marks) }} AFTER DELETE ON {{ marks }}
        FOR EACH STATEMENT EXECUTE FUNCTION {{ schema }}._on_trust_ranked();
    END IF;
END
{% endfilter %};

{{ follow("trust", "_followed_trust", ["_truster_of", "_trustee_of"], "_on_trust_truncate") }}
{% endmacro %}

{# Within `patiently`: waits out the writers that still run the old trigger functions. #}
{% macro outwait_writers() -%}
{{ locking.displace_autovacuum(table_of("_user_of")) }}
EXECUTE format('LOCK TABLE %s IN SHARE MODE', {{ table_of("_user_of") }});
{%- endmacro %}
