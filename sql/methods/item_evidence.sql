{% import "model/pairs.sql" as pairs with context %}

{#
  `evidence`: a row for each item to score and each other item of the subject's that shares a rater
  with it. In the sums, `a` is the item to score and `b` the rated one, whose rating is `value`.
  `unpaired_too` adds the other items that share none, with a NULL `n`.
#}
{% macro evidence(scope, sums, boosts=none, unpaired_too=false) -%}
rated_items AS (SELECT {{ "DISTINCT " if scope.many }}item_id FROM own),
{% if scope.targeted %}
target_items AS (SELECT {{ "DISTINCT " if scope.many }}item_id FROM asked),
item_pairs AS (
    {{ pairs.present("item", "target_items", "rated_items", sums, boosts) | indent(4) }}
),
evidence AS (
    SELECT t.subject, t.item_id, t.rated_id, t.value,
    {% if scope.held_out %}
           t.held, {% for sum in sums %}p.{{ sum }} - {{ pairs.term(sum, engine.real("1"), "t.held", "t.value") }} AS {{ sum }}{{ ", " if not loop.last }}{% endfor %}
        {% if boosts %},
           p.boost - coalesce(w.boost, 0) AS boost,
           p.boosted_difference - coalesce(w.boost, 0) * (t.held - t.value) AS boosted_difference
        {% endif %}
    {% else %}
           p.{{ sums | join(", p.") }}{{ ", p.boost, p.boosted_difference" if boosts }}
    {% endif %}

    FROM (
        SELECT t.subject, t.item_id, {{ "t.held, " if scope.held_out }}o.user_id, o.item_id AS rated_id, o.value
        FROM targets AS t
        JOIN own AS o ON o.subject = t.subject
        WHERE o.item_id <> t.item_id
        OFFSET 0  -- or the planner joins each target to all of its item's pairs first
    ) AS t
    {{ "LEFT " if unpaired_too }}JOIN item_pairs AS p ON p.a = t.item_id AND p.b = t.rated_id{{ " AND p.n > 1" if scope.held_out }}
    {% if scope.held_out and boosts %}
    {{ engine.lookup(boosts, "w", "w.user_id = t.user_id", optional=true) }}
    {% endif %}
)
{%- else %}
item_pairs AS (
{% if engine.has_indexes %}
    {# Item by item, the pairs are summed in a small hash table, where all at once would spill to disk. #}
    SELECT p.* FROM rated_items AS rated CROSS JOIN LATERAL (
        {{ pairs.present("item", "(SELECT rated.item_id)", none, sums, boosts) | indent(8) }}
        OFFSET 0
    ) AS p
{% else %}
    {{ pairs.present("item", "rated_items", none, sums, boosts) | indent(4) }}
{% endif %}
),
evidence AS (
    SELECT o.subject, p.b AS item_id, o.item_id AS rated_id, o.value,
           {% for sum in sums %}p.{{ pairs.MIRROR[sum] }} AS {{ sum }}{{ ", " if not loop.last }}{% endfor %}
           {{- ", p.boost, -p.boosted_difference AS boosted_difference" if boosts }}
    FROM own AS o
    {{ engine.join_many("item_pairs", "p", "p.a = o.item_id", "item") }}
)
{%- endif %}
{%- endmacro %}
