{#
  The default prediction: the item's mean, the user's bias, and what the user's ratings of similar items add.
  All is in levels x on the scale. mean(j) is an item's damped mean, n(j) its raters, and the sums run over
  the user's m other items j, with residual e(j) = x(u, j) - mean(j) and fame z(j) = ln(n(j) + 1).

      bias   = sum e / (m + 100 * (sum of the user's squared deviations + 0.15) / (m + 2))
      w(j)   = (max(correlation, 0) * n / (n + 2))^2 * (n / sqrt(n(i) * n(j)))^3 * exp(-10 * deviation^2)
      near   = sum w * (1.3 * (e - mean e) + 0.35 * (mean e - bias) + 0.7 * (deviation - mean(i) + mean(j)))
      trend  = the damped regression of e on z, at z(i): a taste for hits, or for rarities
      prediction = mean(i) + bias + (near + prior * trend) / (sum w + prior)

  n, deviation and correlation are the pair's, and prior = `blend_shrinkage` / ((m + 1) * sqrt(n(i) + 1)).
#}
{% import "methods/common.sql" as common with context %}
{% import "methods/item_evidence.sql" as items with context %}
{% import "methods/similarity.sql" as alike with context %}
{% import "model/pairs.sql" as pairs with context %}

{% macro damped_mean(total, count) -%}
{{ common.level("(" ~ total ~ " + t.damping * t.mean) / (" ~ count ~ " + t.damping)") }}
{%- endmacro %}

{% macro blend(scope) -%}
{{ items.evidence(scope, pairs.SUMS, unpaired_too=true) }},
scores AS (
    SELECT s.subject, s.item_id, s.support,
           {{ (model.scale.low * model.unit) | literal }} + {{ common.span() }} * (
               s.item_mean + s.bias
               + (1.3e0 * (s.we - s.e / s.m * s.w) + 0.35e0 * (s.e / s.m - s.bias) * s.w + 0.7e0 * s.wd + s.prior * s.trend) / (s.w + s.prior)
           ) AS score
    FROM (
        SELECT s.*,
               s.e / (s.m + 100 * (s.xx - s.x * s.x / s.m + 0.15e0) / (s.m + 2)) AS bias,
               (s.ez - s.z / s.m * s.e) / (s.zz - s.z / s.m * s.z + 100) * (ln(s.item_n + 1) - s.z / s.m) AS trend,
               {{ common.setting("blend_shrinkage") }} / ((s.m + 1) * sqrt(s.item_n + 1)) AS prior
        FROM (
            SELECT j.subject, j.item_id, max(j.item_n) AS item_n, max(j.item_mean) AS item_mean,
                   count(*) AS m, coalesce(sum(j.n), 0) AS support,
                   sum(j.x) AS x, sum(j.x * j.x) AS xx, sum(j.e) AS e, sum(j.z) AS z, sum(j.z * j.z) AS zz, sum(j.e * j.z) AS ez,
                   coalesce(sum(j.w), 0) AS w, coalesce(sum(j.w * j.e), 0) AS we, coalesce(sum(j.w * j.d), 0) AS wd
            FROM (
                SELECT j.subject, j.item_id, j.item_n, j.item_mean, j.n, j.x, j.x - j.rated_mean AS e, j.z,
                       j.deviation - (j.item_mean - j.rated_mean) AS d,
                       j.agreement * j.agreement * j.overlap * j.overlap * j.overlap * exp(-10 * j.deviation * j.deviation) AS w
                FROM (
                    SELECT p.subject, p.item_id, t.item_n, p.n, {{ common.level("p.value") }} AS x, ln(j.n + 1) AS z,
                           {{ damped_mean("t.item_total", "t.item_n") }} AS item_mean,
                           {{ damped_mean("j.total", "j.n") }} AS rated_mean,
                           (p.sum_a - p.sum_b) / p.n / {{ common.span() }} AS deviation,
                           p.n / sqrt(t.item_n * j.n) AS overlap,
                           greatest({{ alike.correlation() | indent(36) }}, 0) * p.n / (p.n + 2) AS agreement
                    FROM evidence AS p
                    JOIN targets AS t ON t.subject = p.subject AND t.item_id = p.item_id
                    {{ common.totals("item", "j", "p.rated_id") }}{{ engine.fence }}
                ) AS j{{ engine.fence }}
            ) AS j
            GROUP BY j.subject, j.item_id
        ) AS s
    ) AS s
)
{%- endmacro %}
