{# Moving the log into the stored tables, with its pairs or without. #}
{% import "model/budget.sql" as budget with context %}
{% import "model/fold.sql" as fold with context %}
{% import "model/netting.sql" as netting with context %}
{% import "postgres/unpaired.sql" as unpaired with context %}
{# A slice bounds the memory for its pairs. Each leaves a version of the totals behind, so without pairs it is large. #}
{% set SLICE, PAIRLESS_SLICE = 500, 50000 %}
{# From about this length of log, reads are slower than they are with no cache. #}
{% set BACKLOG = 20000 %}
{% set COUNTED_PER_SECOND = 1000000 %}
{% set any_cached = "(SELECT user_cached OR item_cached FROM " ~ schema ~ "._state WHERE only_row)" %}

{% macro step(name) -%}
-- {{ name | replace("_", " ") }}
{{ caller() | trim }};

{% endmacro %}

{% macro functions() -%}
{{ unpaired.function(step) }}

-- Folds the changes to at most `key_limit` ratings (NULL: all), and returns how many log rows went.
-- The pairs of a single rating may be `postponed`. The caller holds the lock.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fold", ["bigint", "boolean"]) }}(key_limit bigint, postponed boolean DEFAULT false) RETURNS bigint
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    taken_count bigint;
    changes {{ schema }}._change[];
    batch {{ schema }}._change[];
    emptied tid[];
    per_slice integer := CASE WHEN {{ any_cached }} THEN {{ SLICE }} ELSE {{ PAIRLESS_SLICE }} END;
BEGIN
    WHILE {{ schema }}._pair_up({{ PAIRLESS_SLICE }}) LOOP
    END LOOP;

    -- One statement takes them, so writes that commit meanwhile stay in the log.
    WITH taken AS (
        DELETE FROM {{ schema }}._log
        WHERE ctid = ANY (ARRAY(
            SELECT unnest(whole.addresses)
            FROM (
                -- Between two triggers of one statement a key can be half logged. It waits for the rest.
                {{ netting.logged_keys(whole=true, more=", array_agg(ctid) AS addresses") | indent(16) }}
                LIMIT key_limit
            ) AS whole
        ))
        RETURNING *
    )
    SELECT (SELECT count(*) FROM taken), array_agg(CAST(c AS {{ schema }}._change) ORDER BY c.user_id, c.item_id, c.sign)
    INTO taken_count, changes
    FROM (
        {{ netting.netted("taken") | indent(8) }}
    ) AS c;

    -- An old value goes before its new one.
    FOR start IN 1 .. coalesce(cardinality(changes), 0) BY per_slice LOOP
        batch := changes[start : start + per_slice - 1];

        {{ fold.steps(step, "unnest(batch)", "NOT postponed") | trim | indent(8) }}
    END LOOP;
    IF postponed THEN
        {{ unpaired.note("unnest(changes)") | indent(8) }};
    END IF;
    RETURN taken_count;
END
{% endfilter %};

-- Once a backlog slows reads more than the caches speed them, and the next sync will rebuild anyway, they are
-- set aside: a fold is then a hundred times quicker. The caller holds the lock, and has `seconds` to work in.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_suspend_pairs", ["double precision"]) }}(seconds double precision) RETURNS void
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    backlog bigint;
    turn bigint;
BEGIN
    SELECT greatest({{ BACKLOG }}, {{ budget.worth_folding() }}), folds INTO backlog, turn
    FROM {{ schema }}._state WHERE only_row AND (user_cached OR item_cached);
    -- To count a long log takes time too, so short turns share that out.
    IF FOUND AND turn % CAST(ceil(backlog / (seconds * {{ COUNTED_PER_SECOND }})) AS bigint) = 0 THEN
        UPDATE {{ schema }}._state
        SET {% for axis in axes %}{{ axis }}_suspended = {{ axis }}_cached, {{ axis }}_cached = false{{ ", " if not loop.last }}{% endfor %}

        WHERE only_row AND EXISTS (SELECT FROM {{ netting.all_of() }} OFFSET backlog);
        IF FOUND THEN
            DELETE FROM {{ schema }}._unpaired;
        END IF;
    END IF;
END
{% endfilter %};

-- The worker's way to shorten the log when it is no time for a rebuild. `key_limit` holds while there are pairs to keep up.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_catch_up", ["bigint"]) }}(key_limit bigint) RETURNS bigint
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
BEGIN
    PERFORM {{ schema }}._claim();
    PERFORM {{ schema }}._suspend_pairs(3600);
    RETURN {{ schema }}._fold(CASE WHEN {{ any_cached }} THEN key_limit ELSE {{ PAIRLESS_SLICE }} END);
END
{% endfilter %};
{%- endmacro %}
