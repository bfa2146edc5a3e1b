{# What a write to a followed table does to the recommender. #}
{% import "model/source.sql" as source with context %}
{% import "postgres/catalog.sql" as catalog with context %}
{% import "postgres/locking.sql" as locking with context %}
{% import "postgres/trust_copy.sql" as trust_copy with context %}
{% import "postgres/turns.sql" as turns with context %}
{% from "postgres/row_triggers.sql" import SIGNED_ROWS, columns_of, follow, on_partition_truncate, table_of, trigger_function with context %}

{% macro tables() -%}
CREATE INDEX _gaps_any ON {{ schema }}._gaps (reason);
ALTER TABLE {{ schema }}._gaps REPLICA IDENTITY FULL;
{% if model.attached and model.attached.distinct %}
CREATE INDEX _by_user_repeated ON {{ schema }}._by_user (user_id) WHERE copies > 1;
{% endif %}
{% if model.attached_trust %}

{{ trust_copy.table() }}
{% endif %}
{%- endmacro %}

{# What the model's views read of the followed table. #}
{% macro views() -%}
{% if model.attached.distinct %}
-- These never change within a database. Declared so, they are looked up once for a plan, and not in each read.
{% for name, type, query in [
    ("_followed_table", "regclass", table_of("_user_of")),
    ("_id_columns", "integer[]", "ARRAY(" ~ columns_of(["_user_of", "_item_of"]) ~ ")"),
] %}
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", name, []) }}() RETURNS {{ type }} LANGUAGE sql IMMUTABLE RETURN {{ query }};
{% endfor %}

-- Their key can be dropped at any time. While it holds, and held for what is folded, the log needs no netting.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_keys_repeat", [], public=true) }}() RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
AS {% filter dollar_quoted %}
BEGIN
    RETURN EXISTS (SELECT FROM {{ schema }}._by_user WHERE copies > 1)
        OR NOT {{ catalog.is_distinct(schema ~ "._followed_table()", schema ~ "._id_columns()") | indent(8) }};
END
{% endfilter %};
{% endif %}
{%- endmacro %}

{% macro recopy() %}{{ trust_copy.recopy() if model.attached_trust }}{% endmacro %}

{% macro key(row) -%}
{{ engine.as_id(schema ~ "._user_of(" ~ row ~ ")", model.user_type) }}, {{ engine.as_id(schema ~ "._item_of(" ~ row ~ ")", model.item_type) }}
{%- endmacro %}

{% macro ratings() -%}
{# A function for each event, with few statements: each is set up again in every transaction. #}
{% for event, rows in SIGNED_ROWS.items() %}
{% call trigger_function("_on_ratings_" ~ event) %}
DECLARE
{% for row in rows %}
    {{ row | lower }}_rating double precision := {{ schema }}._rating_of({{ row }});
{% endfor %}
BEGIN
{% if event == "update" %}
    IF ({{ key("OLD") }}, old_rating) IS NOT DISTINCT FROM ({{ key("NEW") }}, new_rating) THEN
        RETURN NULL;
    END IF;
{% endif %}
{% for row, sign in rows.items() %}
{% set user, item, rating = schema ~ "._user_of(" ~ row ~ ")", schema ~ "._item_of(" ~ row ~ ")", row | lower ~ "_rating" %}
    IF {{ user }} IS NOT NULL AND {{ item }} IS NOT NULL AND {{ rating }} IS NOT NULL AND {{ source.is_kept(user, item, rating) }} THEN
        INSERT INTO {{ schema }}._log (user_id, item_id, value, sign) VALUES ({{ user }}, {{ item }}, {{ source.to_value(rating) }}, {{ sign }});
    {% if event != "update" %}
        {{ turns.earn(1) | indent(8) }}
    {% endif %}
    END IF;
{% endfor %}
{% if event == "update" %}
    IF FOUND THEN
        {{ turns.earn(1) | indent(8) }}
    END IF;
{% endif %}
    RETURN NULL;
END
{% endcall %}

{% endfor %}
{% call trigger_function("_on_ratings_statement") %}
BEGIN
{% if turns.eager %}
    {{ turns.fold_eagerly() | indent(4) }}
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
{{ follow("ratings", "_followed", fields, "_on_truncate", "_on_ratings_statement" if turns.eager) }}
{% endmacro %}

{% macro trust() -%}
{% for event, rows in SIGNED_ROWS.items() %}
{% call trigger_function("_on_trust_" ~ event) %}
BEGIN
{% for row, sign in rows.items() %}
    {{ trust_copy.append("(" ~ trust_copy.fields(row) ~ ")", sign) | indent(4) }};
{% endfor %}
    INSERT INTO {{ schema }}._trust_log DEFAULT VALUES;
    RETURN NULL;
END
{% endcall %}

{% endfor %}
{% call trigger_function("_on_trust_truncate") %}
BEGIN
    INSERT INTO {{ schema }}._trust_log DEFAULT VALUES;
    {{ locking.truncate(schema ~ "._trust_rows", "DELETE FROM " ~ schema ~ "._trust_rows") | indent(4) }}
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
