{#
  A method is a macro that takes a `scope` and yields CTEs, the last being
  `scores (subject, item_id, score, support)`. Predicted scores are in values, not ratings. It may read

      subjects (subject, user_id)           who is asked about
      own (subject, user_id, item_id, value)  their present ratings
      targets (subject, item_id, ...)       if scope.targeted: the only items to score

  scope.many: there may be more than one subject. scope.held_out: each target is one of the subject's
  ratings, of value `held`, and is to be scored as if it had not been given.
#}
{% macro setting(name) -%}
(SELECT {{ name }} FROM {{ schema }}.settings WHERE only_row)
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

{# A constant partition key would only slow the sort. #}
{% macro per_subject(scope, alias) -%}
{{ "PARTITION BY " ~ alias ~ ".subject " if scope.many }}
{%- endmacro %}
