{#
  Papagelis, Rousidis, Plexousakis and Theoharopoulos: similarity = B / sqrt(C * D), where over
  co-rated items, and with each user's overall mean,

      B = sum (a - mean_a)(b - mean_b)      C = sum (a - mean_a)^2      D = sum (b - mean_b)^2

  icf      the mean rating of the raters whose similarity is above `icf_similarity`
  pearson  mean_a + sum similarity * (rating - mean_b) / sum similarity, over the `neighbours`
           most similar raters with a positive similarity
#}
{% import "methods/common.sql" as common with context %}
{% import "model/pairs.sql" as pairs with context %}

{# Spread around the co-rated means, plus their distance from the overall ones: exactly 0 where it should be. #}
{% macro factor(x, y) -%}
(p.sum_{{ x }}{{ y }} - p.sum_{{ x }} * (p.sum_{{ y }} / p.n) + p.n * (p.sum_{{ x }} / p.n - p.mean_{{ x }}) * (p.sum_{{ y }} / p.n - p.mean_{{ y }}))
{%- endmacro %}

{% macro similarity() -%}
CASE WHEN {{ factor("a", "a") }} > 0
      AND {{ factor("b", "b") }} > 0
     THEN {{ factor("a", "b") }}
          / sqrt({{ factor("a", "a") }}
               * {{ factor("b", "b") }})
END
{%- endmacro %}

{# `votes`: the ratings of users whose similarity is above `threshold`. #}
{% macro votes(scope, threshold) -%}
selves AS (SELECT user_id FROM subjects),
{% if scope.targeted %}
raters AS (
    SELECT t.subject, t.item_id, {{ "t.held, " if scope.held_out }}r.user_id, r.value
    FROM targets AS t
    {{ common.ratings("item", "r", "t.item_id") | indent(4) }}
),
{% endif %}
user_pairs AS (
    {{ pairs.present("user", "selves", "raters" if scope.targeted else none) | indent(4) }}
),
peers AS {{ engine.computed_once }}(
    SELECT p.*, {{ similarity() | indent(16) }} AS similarity
    FROM (
        SELECT s.subject, p.b AS user_id, b.total / b.n AS mean_b,
        {% if scope.held_out %}
               r.item_id, r.value, (a.total - r.held) / (a.n - 1) AS mean_a,
               {% for sum in pairs.SUMS %}p.{{ sum }} - {{ pairs.term(sum, engine.real("1"), "r.held", "r.value") }} AS {{ sum }}{{ ", " if not loop.last }}{% endfor %}

        {% else %}
               a.total / a.n AS mean_a, p.{{ pairs.SUMS | join(", p.") }}
        {% endif %}
        FROM subjects AS s
        {{ common.totals("user", "a", "s.user_id") }}
        JOIN user_pairs AS p ON p.a = s.user_id
        {{ common.totals("user", "b", "p.b") }}
        {% if scope.held_out %}
        JOIN raters AS r ON r.subject = s.subject AND r.user_id = p.b
        WHERE p.n > 1
        {% endif %}
    ) AS p
),
similar_peers AS {{ engine.computed_once }}(
    SELECT p.subject, p.user_id, p.mean_a, p.mean_b, p.similarity, {{ "p.item_id, p.value," if scope.held_out }}
           row_number() OVER ({{ common.per_subject(scope, "p") }}ORDER BY {{ common.rounded("p.similarity") }} DESC, p.user_id ASC) AS closeness
    FROM peers AS p
    WHERE {{ common.rounded("p.similarity") }} > {{ threshold }}
),
votes AS (
{% if scope.held_out %}
    SELECT * FROM similar_peers
{% else %}
    SELECT p.*, r.item_id, r.value
    FROM similar_peers AS p
    {% if scope.targeted %}
    JOIN raters AS r ON r.subject = p.subject AND r.user_id = p.user_id
    {% else %}
    {{ common.ratings("user", "r", "p.user_id") | indent(4) }}
    {% endif %}
{% endif %}
)
{%- endmacro %}

{% macro icf(scope) -%}
{{ votes(scope, common.setting("icf_similarity")) }},
scores AS (
    SELECT {{ common.subject(scope, "v") }}v.item_id, avg({{ engine.real("v.value") }}) AS score, count(*) AS support
    FROM votes AS v
    GROUP BY {{ common.subject(scope, "v") }}v.item_id
)
{%- endmacro %}

{# Most votes are not among an item's closest. Until that is known, each is one number: its place, then its value. #}
{% macro pearson(scope) -%}
{% set keys, word = common.subject(scope, "v") ~ "v.item_id", 2 ** 32 %}
{{ votes(scope, "0") }},
scores AS (
    SELECT {{ keys }}, sum(p.similarity * (p.mean_a + (v.number % {{ word }} - {{ word // 2 }}) - p.mean_b)) / sum(p.similarity) AS score,
           count(*) AS support
    FROM (
        {{ engine.least_numbers("votes", keys, "v.closeness * %d + %d + v.value" % (word, word // 2), common.setting("neighbours"),
                                in_order=not scope.targeted) | indent(8) }}
    ) AS v
    JOIN similar_peers AS p ON p.closeness = v.number >> 32{{ common.same_subject(scope, "p", "v") }}
    GROUP BY {{ keys }}
)
{%- endmacro %}
