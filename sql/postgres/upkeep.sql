{# Folding, rebuilding and the lock that lets only one of them run. #}
{% import "model/budget.sql" as budget with context %}
{% import "model/fold.sql" as fold with context %}
{% import "model/netting.sql" as netting with context %}
{% import "model/pagerank.sql" as pagerank with context %}
{% import "model/pairs.sql" as pairs with context %}
{% import "model/rebuild.sql" as rebuild with context %}
{% import "postgres/lock.sql" as lock with context %}

{% macro step(name) -%}
-- {{ name | replace("_", " ") }}
{{ caller() | trim }};

{% endmacro %}

{% macro planned_afresh() -%}
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = on SET work_mem = '128MB'
{%- endmacro %}

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fail", ["text"]) }}(message text) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = message;
END
$$;

{{ lock.functions() }}

-- Folds the changes to at most `key_limit` ratings (NULL: all). The caller holds the lock.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fold", ["bigint"]) }}(key_limit bigint) RETURNS void
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    batch {{ schema }}._change[];
    emptied tid[];
BEGIN
    -- One statement takes the batch, so writes that commit meanwhile stay in the log.
    WITH taken AS (
        DELETE FROM {{ schema }}._log
        WHERE ctid = ANY (ARRAY(
            SELECT unnest(whole.addresses)
            FROM (
                SELECT l.addresses
                FROM (
                    SELECT user_id, item_id, sum(sign) AS copies, sum(sign * value) AS total, array_agg(ctid) AS addresses
                    FROM {{ schema }}._log
                    GROUP BY user_id, item_id
                    ORDER BY user_id, item_id
                ) AS l
                {{ engine.lookup(schema ~ "._by_user", "f", "f.user_id = l.user_id AND f.item_id = l.item_id", optional=true) }}
                -- Between two triggers of one statement a key can be half logged. It waits for the rest.
                WHERE l.copies + coalesce(f.copies, 0) {{ "> 0" if model.attached else "= 1" }}
                   OR (l.copies + coalesce(f.copies, 0) = 0 AND l.total + coalesce(f.total, 0) = 0)
                LIMIT key_limit
            ) AS whole
        ))
        RETURNING *
    )
    SELECT array_agg(CAST(c AS {{ schema }}._change)) INTO batch
    FROM (
        {{ netting.netted("taken") | indent(8) }}
    ) AS c;

    IF batch IS NULL THEN
        RETURN;
    END IF;

    {{ fold.steps(step, "unnest(batch)") | trim | indent(4) }}
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_rank", []) }}() RETURNS void
{{ planned_afresh() }} SET enable_nestloop = off
AS {% filter dollar_quoted %}
BEGIN
    -- The marks go first: a trust write that commits during the computation leaves its own.
    DELETE FROM {{ schema }}._trust_log;
    DELETE FROM {{ schema }}._pageranks;
    INSERT INTO {{ schema }}._pageranks
    {{ pagerank.boosts() | indent(4) }};
    {{ pagerank.note_damping() | indent(4) }};
END
{% endfilter %};

-- Recomputes everything from the ratings, beside readers and writers.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "rebuild", []) }}() RETURNS void
{{ planned_afresh() }} SET enable_nestloop = off
AS {% filter dollar_quoted %}
BEGIN
    PERFORM {{ schema }}._claim();
    {{ rebuild.clear() | trim | indent(4) }}
    {{ rebuild.ratings() | indent(4) }}
    {{ rebuild.summaries() | trim | indent(4) }}
{% for axis in axes if model.may_cache(axis) %}
    IF {{ pairs.is_cached(axis) }} THEN
        {{ rebuild.fill_pairs(axis) | indent(8) }}
    END IF;
{% endfor %}
    PERFORM {{ schema }}._rank();
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_catch_up", []) }}() RETURNS void
{{ planned_afresh() }}
AS {% filter dollar_quoted %}
BEGIN
    IF ({{ budget.fold_is_cheaper() | indent(8) }}) THEN
        PERFORM {{ schema }}._fold(NULL);
    ELSE
        PERFORM {{ schema }}.rebuild();
    END IF;
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_sync_request", []) }}() RETURNS trigger
{{ planned_afresh() }}
AS {% filter dollar_quoted %}
BEGIN
    PERFORM {{ schema }}._claim();
    PERFORM {{ schema }}._catch_up();
    IF {{ pagerank.is_behind() | indent(4) }} THEN
        PERFORM {{ schema }}._rank();
    END IF;
    RETURN NULL;  -- a request is served, not stored
END
{% endfilter %};

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_sync", schema ~ ".sync_requests") }}
BEFORE INSERT ON {{ schema }}.sync_requests FOR EACH ROW EXECUTE FUNCTION {{ schema }}._on_sync_request();

-- A writer's turn to fold. It never waits, and leaves the log alone where reading it could conflict.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fold_if_free", []) }}() RETURNS void
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
BEGIN
    IF current_setting('transaction_isolation') = 'read committed' AND {{ schema }}._try_claim() THEN
{% if model.folds_after("postgres") == 1 %}
        PERFORM {{ schema }}._catch_up();
{% else %}
        -- Twice what arrives between turns, so that a backlog drains and no write pays for all of it.
        PERFORM {{ schema }}._fold({{ 2 * model.folds_after("postgres") }});
{% endif %}
    END IF;
END
{% endfilter %};

-- TRUNCATE removes rows that its snapshot cannot see, so the model is emptied in the same way.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_truncate", []) }}() RETURNS trigger
{{ planned_afresh() }}
AS {% filter dollar_quoted %}
BEGIN
    TRUNCATE {{ schema }}._state, {{ schema }}._log{% for table in rebuild.DERIVED %}, {{ schema }}.{{ table }}{% endfor %};
    INSERT INTO {{ schema }}._state (ranked_damping) VALUES (-1);
    RETURN NULL;
END
{% endfilter %};
