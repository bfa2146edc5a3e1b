{#
  A method is a macro that takes a `scope` and yields CTEs, the last being
  `scores (subject, item_id, score, support)`. Predicted scores are in values, not ratings. It may read

      subjects (subject, user_id)           who is asked about
      own (subject, user_id, item_id, value)  their present ratings
      targets (subject, item_id, ...)       if scope.targeted: the only items to score

  scope.many: there may be more than one subject. A list for just one may leave `subject` out.
  scope.held_out: each target is one of the subject's ratings, of value `held`, and is to be scored as if it had not been given.
#}
{% macro setting(name) -%}
(SELECT {{ name }} FROM {{ schema }}.settings WHERE only_row)
{%- endmacro %}

{% macro settings(alias) -%}
CROSS JOIN (SELECT * FROM {{ schema }}.settings WHERE only_row{{ " LIMIT 1" if engine.has_indexes }}) AS {{ alias }}
{%- endmacro %}

{# Sums of doubles depend on their order. Compared at ten decimals, equal things tie on any plan. #}
{% macro rounded(value) -%}
floor(({{ value }}) * 1e10 + 0.5) / 1e10
{%- endmacro %}

{% macro as_rating(value) -%}
least(greatest(({{ value }}) / {{ model.unit }}, {{ model.scale.low | literal }}), {{ model.scale.high | literal }})
{%- endmacro %}

{% macro totals(axis, alias, id, optional=false) -%}
{{ engine.lookup(schema ~ "._" ~ axis ~ "_totals", alias, alias ~ "." ~ axis ~ "_id = " ~ id, optional) }}
{%- endmacro %}

{# Joins the present ratings of a user or an item, one row for each. #}
{% macro ratings(axis, alias, id) -%}
{% set key = axis ~ "_id = " ~ id %}
{% if engine.has_indexes -%}
{# Most keys have no changes, and their rows are read as they are stored. #}
{% set changed = "EXISTS (SELECT FROM " ~ schema ~ "._log AS l WHERE l." ~ key ~ ")" %}
CROSS JOIN LATERAL (
    SELECT f.{{ other[axis] }}_id, f.value FROM {{ schema }}._by_{{ axis }} AS f WHERE f.{{ key }} AND NOT {{ changed }}
    UNION ALL
    SELECT f.{{ other[axis] }}_id, CAST(sum(f.sign * f.value) AS integer) FROM {{ schema }}._{{ axis }}_rows AS f WHERE f.{{ key }} AND {{ changed }}
    GROUP BY f.{{ other[axis] }}_id HAVING sum(f.sign) > 0
    OFFSET 0
) AS {{ alias }}
{%- else -%}
{{ engine.lookup(schema ~ "._" ~ axis ~ "_ratings", alias, alias ~ "." ~ key) }}
{%- endif %}
{%- endmacro %}

{# A value's place on the scale, from 0 to 1. An interaction is 1. #}
{% macro level(value) -%}
{% if model.has_ratings -%}
(({{ value }} - {{ engine.real((model.scale.low * model.unit) | literal) }}) / {{ span() }})
{%- else -%}
{{ engine.real("1") }}
{%- endif %}
{%- endmacro %}

{% macro span() -%}
{{ engine.real(((model.scale.high - model.scale.low) * model.unit if model.has_ratings else 1) | literal) }}
{%- endmacro %}

{# In a list for one subject, that constant would only slow each join, grouping and sort. #}
{% macro subject(scope, alias) -%}
{{ alias ~ ".subject, " if scope.many or scope.targeted }}
{%- endmacro %}

{% macro same_subject(scope, one, other) -%}
{{ " AND " ~ one ~ ".subject = " ~ other ~ ".subject" if scope.many or scope.targeted }}
{%- endmacro %}

{% macro per_subject(scope, alias) -%}
{{ "PARTITION BY " ~ alias ~ ".subject " if scope.many }}
{%- endmacro %}
