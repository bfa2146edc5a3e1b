{#
  The prediction when a method has none: the overall mean, moved by the user's and the item's own.

      baseline = mean + sum_u (r - mean) / (n_u + damping) + sum_i (r - mean) / (n_i + damping)
#}
{% import "methods/common.sql" as common with context %}

{# `targets`: the rows of `asked (subject, item_id[, held])` with their totals and their baseline. #}
{% macro targets(scope) -%}
{% set one, held = (" - 1", " - t.held") if scope.held_out else ("", "") %}
targets AS (
    SELECT t.*, t.mean + (t.user_total - t.user_n * t.mean) / (t.user_n + t.damping)
                       + (t.item_total - t.item_n * t.mean) / (t.item_n + t.damping) AS baseline
    FROM (
        SELECT t.*, c.baseline_damping AS damping,
               coalesce((g.total{{ held }}) / nullif(g.n{{ one }}, 0), {{ (model.scale.point(0.5) * model.unit) | literal }}) AS mean,
               coalesce(u.n, 0){{ one }} AS user_n, coalesce(u.total, 0){{ held }} AS user_total,
               coalesce(i.n, 0){{ one }} AS item_n, coalesce(i.total, 0){{ held }} AS item_total
        FROM asked AS t
        {{ common.settings("c") }}
        CROSS JOIN {{ schema }}._totals AS g
        {{ common.totals("user", "u", "t.user_id", optional=true) }}
        {{ common.totals("item", "i", "t.item_id", optional=true) }}
    ) AS t
)
{%- endmacro %}
