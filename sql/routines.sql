{# Everything that can be replaced without touching data, short of the triggers on followed tables. #}
{% include "model/views.sql" %}
{% include "model/status.sql" %}

{% include engine.name ~ "/upkeep.sql" %}

{% include "api/views.sql" %}
{% include "api/calls.sql" %}
