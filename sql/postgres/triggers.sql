{% import "model/source.sql" as source with context %}
{% import "postgres/following.sql" as following with context %}
{% set ratings, trust = schema ~ ".ratings", schema ~ ".trust" %}

{# ENABLE ALWAYS, or sessions in the replica role would write unseen. #}
{% macro trigger(name, table, event, function, referencing="") -%}
CREATE OR REPLACE TRIGGER {{ made_trigger(name, table) }}
AFTER {{ event }} ON {{ table }} {{ referencing }}
FOR EACH STATEMENT EXECUTE FUNCTION {{ schema }}.{{ function }}();
ALTER TABLE {{ table }} ENABLE ALWAYS TRIGGER {{ name | identifier }};
{%- endmacro %}
{% if model.attached %}

{{ following.ratings() }}
{% else %}
{% for event in ["INSERT", "UPDATE", "DELETE"] %}

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_" ~ event | lower, []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
DECLARE
    logged bigint;
BEGIN
    {{ source.logged(event) | indent(4) }};
{% if model.folds_by_trigger("postgres") %}
    GET DIAGNOSTICS logged = ROW_COUNT;
    IF logged > 0 AND nextval({{ (schema ~ "._writes") | literal }}) % {{ model.folds_after("postgres") }} = 0 THEN
        PERFORM {{ schema }}._fold_if_free(logged);
    END IF;
{% endif %}
    RETURN NULL;
END
{% endfilter %};

{{ trigger("icf_log_" ~ event | lower, ratings, event, "_on_" ~ event | lower, source.transition_tables(event)) }}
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
