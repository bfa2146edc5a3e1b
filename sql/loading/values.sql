{# Text to numbers and times. A cell that does not convert gives NULL or false, never an error. #}

{# Drops spaces and tabs, and the no-break and wide spaces that spreadsheets leave.
   On every cell, trim() would take more time than all the rest of the parsing. #}
{% macro trimmed(cell) -%}
CASE WHEN {{ cell }} >= '!' AND strlen({{ cell }}) = length({{ cell }}) AND NOT ends_with({{ cell }}, ' ')
          AND NOT ends_with({{ cell }}, chr(9)) THEN {{ cell }}
     ELSE trim({{ cell }}, ' ' || chr(9) || chr(160) || chr(8239) || chr(12288)) END
{%- endmacro %}

{% macro is_placeholder(cell) -%}
({{ cell }} IN ('NULL', 'null', 'None', 'NaN', 'nan', 'NaT', 'NA', 'N/A', 'n/a', '<NA>', '\N',
                '#N/A', '#REF!', '#VALUE!', '#DIV/0!', '#NAME?', '#NUM!'))
{%- endmacro %}

{% macro has_ambiguous_comma(cell) -%}
regexp_full_match({{ cell }}, '[-+]?[1-9]\d{0,2},\d{3}')
{%- endmacro %}

{% macro number(cell) -%}
CASE WHEN contains({{ cell }}, '_') THEN NULL
     ELSE coalesce(
         try_cast({{ cell }} AS DOUBLE),
         CASE WHEN NOT {{ has_ambiguous_comma(cell) }}
              THEN try_cast(translate({{ cell }}, ',−', '.-') AS DOUBLE) END) END
{%- endmacro %}

{# A count since 1970 shows its unit by its size: 1e11 is the year 5138 in seconds, 1973 in milliseconds. #}
{% macro since_1970(count) -%}
try(make_timestamp(CASE
    WHEN abs({{ count }}) < 1e11 THEN {{ count }} * 1e6
    WHEN abs({{ count }}) < 1e14 THEN {{ count }} * 1e3
    WHEN abs({{ count }}) < 1e17 THEN {{ count }}
    ELSE {{ count }} / 1e3 END::BIGINT))
{%- endmacro %}

{% macro formatted_time(cell, formats) -%}
try_strptime({{ cell }}, [{{ formats | map('literal') | join(', ') }}])::TIMESTAMP
{%- endmacro %}

{% macro check_format(format) %}
SELECT {{ formatted_time("''", [format]) }}
{% endmacro %}

{% macro time(cell, count, style) -%}
{% if style.given_format is not none %}
{{ formatted_time(cell, [style.given_format]) }}
{% elif style.spreadsheet_days %}
try(TIMESTAMP '1899-12-30' + to_seconds(round({{ number(cell) }} * 86400)))
{% else %}
CASE
    WHEN {{ count }} BETWEEN 19000101 AND 20991231 OR {{ count }} BETWEEN 19000101e6 AND 20991232e6
        THEN coalesce({{ formatted_time(cell, ['%Y%m%d', '%Y%m%d%H%M%S']) }}, {{ since_1970(count) }})
    WHEN {{ count }} IS NOT NULL THEN {{ since_1970(count) }}
    WHEN regexp_matches({{ cell }}, '^\d{4}[-/]') THEN try_cast({{ cell }} AS TIMESTAMPTZ)::TIMESTAMP
    ELSE {{ formatted_time(cell, style.extra_formats + [
        '%d.%m.%y', '%d.%m.%Y', '%d.%m.%Y %H:%M', '%d.%m.%Y %H:%M:%S', '%d-%b-%y', '%d-%b-%Y',
        '%d %b %Y', '%d %B %Y', '%b %d, %Y', '%B %d, %Y', '%d %b %Y %H:%M:%S', '%d %b %Y %H:%M']) }}
END
{% endif %}
{%- endmacro %}

{# Whether some date has a number past 12 first, and whether some date has one second. #}
{% macro day_order(query, at) %}
SELECT bool_or(regexp_matches(c{{ at }}, '^\s*(1[3-9]|[23]\d)[-/]\d\d?[-/]')),
       bool_or(regexp_matches(c{{ at }}, '^\s*\d\d?[-/](1[3-9]|[23]\d)[-/]'))
FROM ({{ query }})
{% endmacro %}
