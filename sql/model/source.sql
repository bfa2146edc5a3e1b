{# What counts as a rating, and how it is held. #}

{% macro is_rating(rating) -%}
{% if model.has_ratings -%}
{{ rating }} BETWEEN {{ model.scale.low | literal }} AND {{ model.scale.high | literal }}
{%- else -%}
{{ rating }} = 1
{%- endif %}
{%- endmacro %}

{# floor(x + 0.5), because the engines' round() disagree on halves. #}
{% macro to_value(rating) -%}
CAST(floor({{ engine.real(rating) }} * {{ model.unit }} + 0.5) AS integer)
{%- endmacro %}

{% macro mean_value(total, copies) -%}
CAST(floor({{ engine.real(total) }} / {{ copies }} + 0.5) AS integer)
{%- endmacro %}

{% macro refusal(rating) -%}
'rating ' || coalesce(CAST({{ rating }} AS text), 'NULL') ||
{%- if model.has_ratings %} {{ (" is not on the scale " ~ model.scale) | literal }}
{%- else %} ' is not 1: this recommender holds interactions without ratings'
{%- endif %}
{%- endmacro %}

{# The value of a rating that must be acceptable: anything else fails the statement. #}
{% macro checked_value(rating) -%}
CASE WHEN {{ is_rating(rating) }} THEN {{ to_value(rating) }}
     ELSE {{ engine.fail(refusal(rating)) }} END
{%- endmacro %}

{# Log rows for a statement on our own ratings table, from its transition tables. #}
{% macro logged(event) -%}
INSERT INTO {{ schema }}._log (user_id, item_id, value, sign)
{% if event != "INSERT" %}
SELECT o.user_id, o.item_id, {{ to_value("o.rating") }}, -1
FROM _old_rows AS o
WHERE {{ is_rating("o.rating") }}
{%- endif %}
{% if event == "UPDATE" %}

UNION ALL
{% endif %}
{% if event != "DELETE" %}
SELECT w.user_id, w.item_id,
       {{ checked_value("w.rating") | indent(7) }}, 1
FROM _new_rows AS w
{%- endif %}
{%- endmacro %}

{% macro transition_tables(event) -%}
REFERENCING{{ " OLD TABLE AS _old_rows" if event != "INSERT" }}{{ " NEW TABLE AS _new_rows" if event != "DELETE" }}
{%- endmacro %}

{# Every row of the followed table. `value` is NULL where the row is left out for its rating. #}
{% macro rows() -%}
SELECT {{ engine.as_id("r.user_id", model.user_type) }} AS user_id, {{ engine.as_id("r.item_id", model.item_type) }} AS item_id,
       CASE WHEN {{ is_rating("r.rating") }} THEN {{ to_value("r.rating") }} END AS value
FROM {{ schema }}.ratings AS r
{%- endmacro %}

{% macro trust_edges() -%}
SELECT {{ engine.as_id("t.truster_id", model.user_type) }} AS truster_id, {{ engine.as_id("t.trustee_id", model.user_type) }} AS trustee_id
FROM {{ schema }}.trust AS t
WHERE t.truster_id <> t.trustee_id
{%- endmacro %}
