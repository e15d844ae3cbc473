/**: {ros__parameters: {node.autostart: true}}
