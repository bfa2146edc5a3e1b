{# What counts as a rating, and how it is held. #}

{% macro is_rating(rating) -%}
{% if model.has_ratings -%}
{{ rating }} BETWEEN {{ model.scale.low | literal }} AND {{ model.scale.high | literal }}
{%- else -%}
coalesce({{ rating }}, 1) = 1
{%- endif %}
{%- endmacro %}

{# floor(x + 0.5), because the engines' round() disagree on halves. #}
{% macro to_value(rating) -%}
{% if model.has_ratings %}CAST(floor({{ engine.real(rating) }} * {{ model.unit }} + 0.5) AS integer){% else %}1{% endif %}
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
{% macro logged(event, old_rows="_old_rows", new_rows="_new_rows") -%}
INSERT INTO {{ schema }}._log (user_id, item_id, value, sign)
{% if event != "INSERT" %}
SELECT o.user_id, o.item_id, {{ to_value("o.rating") }}, -1
FROM {{ old_rows }} AS o
WHERE {{ is_rating("o.rating") }}
{%- endif %}
{% if event == "UPDATE" %}

UNION ALL
{% endif %}
{% if event != "DELETE" %}
SELECT w.user_id, w.item_id,
       {{ checked_value("w.rating") | indent(7) }}, 1
FROM {{ new_rows }} AS w
{%- endif %}
{%- endmacro %}

{% macro transition_tables(event) -%}
REFERENCING{{ " OLD TABLE AS _old_rows" if event != "INSERT" }}{{ " NEW TABLE AS _new_rows" if event != "DELETE" }}
{%- endmacro %}

{# PostgreSQL must fit two ids in one index entry. #}
{% macro fit(id, kind) -%}
{{ "%s(%s) <= 1000 AND " % ("octet_length" if engine.name == "postgres" else "strlen", id) if kind == "text" }}
{%- endmacro %}

{# Whether a followed row counts, or is left out. #}
{% macro is_kept(user, item, rating) -%}
{{ fit(user, model.user_type) }}{{ fit(item, model.item_type) }}{{ is_rating(rating) }}
{%- endmacro %}

{# From (user_id, item_id, rating). A row with a NULL is no rating, and so is not even left out. #}
{% macro classed(rows) -%}
SELECT {{ engine.as_id("p.user_id", model.user_type) }} AS user_id, {{ engine.as_id("p.item_id", model.item_type) }} AS item_id,
       CASE WHEN {{ is_kept("p.user_id", "p.item_id", "p.rating") }} THEN {{ to_value("p.rating") }} END AS value
FROM {{ rows }} AS p
WHERE p.user_id IS NOT NULL AND p.item_id IS NOT NULL AND p.rating IS NOT NULL
{%- endmacro %}

{# Every rating of the followed table. `value` is NULL where the row is left out. #}
{% macro rows(table=schema ~ ".ratings") -%}
{% if model.attached %}
{{ classed(schema ~ "._followed") }}
{%- else %}
SELECT {{ engine.as_id("r.user_id", model.user_type) }} AS user_id, {{ engine.as_id("r.item_id", model.item_type) }} AS item_id,
       CASE WHEN {{ is_rating("r.rating") }} THEN {{ to_value("r.rating") }} END AS value
FROM {{ table }} AS r
{%- endif %}
{%- endmacro %}

{# Bands of a tenth, from which the scale is inferred. #}
{% macro histogram() -%}
SELECT min(rating), max(rating), count(*)
FROM {{ schema }}._followed
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND rating BETWEEN -1e6 AND 1e6
GROUP BY floor(rating * 10)
ORDER BY 1
{%- endmacro %}

{% macro edges(rows) -%}
{% set followed = model.user_type if model.attached_trust else none %}
SELECT {{ engine.as_id("t.truster_id", model.user_type) }} AS truster_id, {{ engine.as_id("t.trustee_id", model.user_type) }} AS trustee_id
FROM {{ rows }} AS t
WHERE {{ fit("t.truster_id", followed) }}{{ fit("t.trustee_id", followed) }}t.truster_id <> t.trustee_id
{%- endmacro %}

{# Distinct, and without self-trust. On PostgreSQL, from the signed rows of postgres/trust_copy.sql. #}
{% macro trust_edges() -%}
{% if not model.attached_trust %}
{{ edges(schema ~ ".trust") }}
{%- elif engine.name == "postgres" %}
SELECT truster_id, trustee_id FROM {{ schema }}._trust_rows GROUP BY trustee_id, truster_id HAVING sum(copies) > 0
{%- else %}
SELECT DISTINCT * FROM ({{ edges(schema ~ "._followed_trust") }}) AS e
{%- endif %}
{%- endmacro %}
