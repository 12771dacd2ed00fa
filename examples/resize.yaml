# Watch events for machines/gpu-server.yaml: web grows, and must wait until batch has gone.
type: ADDED
object: {kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, resources: {requests: {cpu: 8}}}]}}
---
type: ADDED
object: {kind: Pod, metadata: {name: batch}, spec: {containers: [{name: main, resources: {requests: {cpu: 40}}}]}}
---
type: MODIFIED
object: {kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, resources: {requests: {cpu: 32}}}]}}
---
type: DELETED
object: {kind: Pod, metadata: {name: batch}}
