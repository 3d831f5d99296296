{{ tpl (.Values.template | default "") . }}
