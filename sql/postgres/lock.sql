{# The right to write derived tables is the row lock on `_state`. Readers and plain writers never take it. #}
{% macro holders() -%}
WITH claimants AS (
    SELECT DISTINCT pid FROM pg_locks
    WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND relation = {{ (schema ~ "._state") | literal }}::regclass AND granted
      AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock') AND pid <> pg_backend_pid()
)
SELECT coalesce('server process ' || string_agg(pid::text, ', '), 'a prepared transaction, or one that locks the table of ratings or trust')
FROM claimants
WHERE NOT pg_blocking_pids(pid) && ARRAY(SELECT pid FROM claimants)  -- the others only queue
{%- endmacro %}

{% macro functions() -%}
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_try_claim", []) }}() RETURNS boolean
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
BEGIN
    UPDATE {{ schema }}._state SET folds = folds + 1
    WHERE only_row AND EXISTS (SELECT FROM {{ schema }}._state WHERE only_row FOR NO KEY UPDATE SKIP LOCKED);
    RETURN FOUND;
END
{% endfilter %};

-- Waits as long as lock_timeout says, or 30 seconds if that is not set.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_claim", []) }}() RETURNS void
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    callers_timeout text := current_setting('lock_timeout');
    patience text := coalesce(nullif(callers_timeout, '0'), '30s');
    deadline timestamptz := clock_timestamp() + CAST(patience AS interval);
    one_try interval := least(CAST(patience AS interval), 0.4 * CAST(current_setting('deadlock_timeout') AS interval));
BEGIN
    -- The application may lock these in any order. So each try lets go of all before a deadlock is looked for.
    LOOP
        BEGIN
            PERFORM set_config('lock_timeout', CAST(ceil(1000 * extract(epoch FROM one_try)) AS text), true);
            PERFORM FROM {{ schema }}._source, {{ schema }}._trust_edges{{ ", %s._followed_trust" % schema if model.attached_trust }} WHERE false;
            -- Under REPEATABLE READ this fails if another fold has committed since the snapshot, as it must.
            UPDATE {{ schema }}._state SET folds = folds + 1 WHERE only_row;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() >= deadline THEN
                RAISE lock_not_available USING MESSAGE = format('waited %s for the fold lock, which is held by %s', patience, (
                    {{ holders() | indent(20) }}
                ));
            END IF;
        END;
    END LOOP;
    IF NOT FOUND THEN
        IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
            RAISE serialization_failure USING MESSAGE = 'the ratings were truncated after this transaction began';
        END IF;
        RAISE data_corrupted USING MESSAGE = 'the table _state has lost its row: insert one with DEFAULT VALUES, and run rebuild';
    END IF;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END
{% endfilter %};
{%- endmacro %}
