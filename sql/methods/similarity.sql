{#
  How alike two items, or two users, are: from 0 to 1. With k = n / (n + 5) for n co-ratings,

      similarity = n / sqrt(n_a * n_b) * k * ((1 + k * correlation) / 2)^2 * (1 - mean squared gap)

  The last two factors compare the ratings, as levels on the scale. Interactions have neither.
#}
{% import "methods/common.sql" as common with context %}

{# Pearson's, over the co-ratings of `p`. The added variance makes it 0, not undefined, where nothing varies. #}
{% macro correlation() -%}
{% set least_variance = "0.0015e0 * p.n * " ~ common.span() ~ " * " ~ common.span() %}
(p.sum_ab - p.sum_a * (p.sum_b / p.n))
/ sqrt((p.sum_aa - p.sum_a * (p.sum_a / p.n) + {{ least_variance }})
     * (p.sum_bb - p.sum_b * (p.sum_b / p.n) + {{ least_variance }}))
{%- endmacro %}

{% macro similarity(count_a, count_b) -%}
p.n / sqrt({{ count_a }} * {{ count_b }}) * p.n / (p.n + 5)
{%- if model.has_ratings %}

* power((1 + p.n / (p.n + 5) * {{ correlation() | indent(8) }}) / 2, 2)
* (1 - (p.sum_aa + p.sum_bb - 2 * p.sum_ab) / p.n / {{ common.span() }} / {{ common.span() }})
{%- endif %}
{%- endmacro %}
