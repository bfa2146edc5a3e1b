{% import "model/source.sql" as source with context %}
{% import "postgres/following.sql" as following with context %}
{% import "postgres/turns.sql" as turns with context %}
{% set ratings, trust = schema ~ ".ratings", schema ~ ".trust" %}

{# ENABLE ALWAYS, or sessions in the replica role would write unseen. #}
{% macro trigger(name, table, event, function, level="FOR EACH STATEMENT") -%}
CREATE OR REPLACE TRIGGER {{ made_trigger(name, table) }}
AFTER {{ event }} ON {{ table }} {{ level }}
EXECUTE FUNCTION {{ schema }}.{{ function }}();
ALTER TABLE {{ table }} ENABLE ALWAYS TRIGGER {{ name | identifier }};
{%- endmacro %}

{% macro fields(row) %}(SELECT {{ row }}.user_id, {{ row }}.item_id, {{ row }}.rating){% endmacro %}
{% if model.attached %}

{{ following.ratings() }}
{% else %}
{% for event in ["INSERT", "UPDATE", "DELETE"] %}
{# An upsert fires the statement triggers of both its events, even for no row. #}
{% set by_row = event == "UPDATE" and not turns.eager %}

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_" ~ event | lower, []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
DECLARE
    logged bigint;
BEGIN
{% if by_row %}
    {{ source.logged(event, fields("OLD"), fields("NEW")) | indent(4) }};
    {{ turns.earn(1) | indent(4) }}
{% else %}
    {{ source.logged(event) | indent(4) }};
    GET DIAGNOSTICS logged = ROW_COUNT;
    IF logged > 0 THEN
        {{ (turns.fold_eagerly() if turns.eager else turns.earn("logged")) | indent(8) }}
    END IF;
{% endif %}
    RETURN NULL;
END
{% endfilter %};

{{ trigger("icf_log_" ~ event | lower, ratings, event, "_on_" ~ event | lower,
           "FOR EACH ROW" if by_row else source.transition_tables(event) ~ " FOR EACH STATEMENT") }}
{% endfor %}

{{ trigger("icf_truncate", ratings, "TRUNCATE", "_on_truncate") }}
{% endif %}
{% if model.attached_trust %}

{{ following.trust() }}
{% else %}

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_trust", []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
BEGIN
    INSERT INTO {{ schema }}._trust_log DEFAULT VALUES;
    RETURN NULL;
END
{% endfilter %};

{{ trigger("icf_note", trust, "INSERT OR UPDATE OR DELETE OR TRUNCATE", "_on_trust") }}
{% endif %}
