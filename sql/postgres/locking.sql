{# A statement that waits for a table lock blocks every writer behind it. Ours wait briefly, and try again. #}

{# `script` is undone and run again whenever one of its locks is not to be had at once. #}
{% macro patiently(script) -%}
DO {% filter dollar_quoted %}
DECLARE
    usual_timeout text := current_setting('lock_timeout');
    deadline timestamptz := clock_timestamp() + interval '30 s';
BEGIN
    LOOP
        BEGIN
            SET LOCAL lock_timeout = '50ms';

{{ script | trim }}

            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > deadline THEN
                RAISE lock_not_available USING MESSAGE = format(
                    'tried for 30 s to lock a table, and changed nothing: the oldest open transaction is in server process %s',
                    (
                        SELECT pid FROM pg_locks LEFT JOIN pg_stat_activity AS a USING (pid)
                        WHERE locktype = 'relation' AND granted AND pid <> pg_backend_pid() AND a.datname = current_database()
                        ORDER BY a.xact_start LIMIT 1
                    )
                );
            END IF;
            PERFORM pg_sleep(0.1 + random() / 5);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', usual_timeout, true);
END
{% endfilter %};
{% endmacro %}

{# Within `patiently`. Autovacuum gives way only to a longer wait, and this lock stops no reader or writer. #}
{% macro displace_autovacuum(table) -%}
SET LOCAL lock_timeout = '2s';
EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', {{ table }});
SET LOCAL lock_timeout = '50ms';
{%- endmacro %}

{#
  In a trigger on TRUNCATE: truncates `tables`, or else returns. To wait for a reader of them could deadlock.
  `deletion` need not wait, but sees every row only under READ COMMITTED. An older snapshot waits for less
  than the time in which a deadlock is looked for, and then leaves the work to a rebuild.
#}
{% macro truncate(tables, deletion) -%}
DECLARE
    sees_all boolean := current_setting('transaction_isolation') = 'read committed';
    usual_timeout text := current_setting('lock_timeout');
BEGIN
    PERFORM set_config('lock_timeout', CASE WHEN sees_all THEN '1ms' ELSE '400ms' END, true);
    TRUNCATE {{ tables }};
    PERFORM set_config('lock_timeout', usual_timeout, true);
EXCEPTION WHEN lock_not_available OR object_in_use THEN
    BEGIN
        IF sees_all THEN
            {{ deletion }};
            RETURN NULL;
        END IF;
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR lock_not_available THEN  -- their TRUNCATE must not fail for it
    END;
    INSERT INTO {{ schema }}._gaps VALUES (format('%s was truncated while the recommender was being read', TG_RELID::regclass));
    RETURN NULL;
END;
{%- endmacro %}
