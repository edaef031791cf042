# Generated from src/api/routes.ts by `npm run generate`. Do not edit.
api-read:
  - httpApi:
      method: GET
      path: /fleets
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /fleets/{name}
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances/{name}
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /fleets/{name}/events
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances/{name}/events
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /events
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /fleets/{name}/revisions
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances/{name}/revisions
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/user-data
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/user-data
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /status
      authorizer:
        type: aws_iam
api-health:
  - httpApi:
      method: GET
      path: /fleets/{name}/health
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances/{name}/health
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /fleets/{name}/explain
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances/{name}/explain
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /fleets/{name}/delete-plan
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances/{name}/delete-plan
      authorizer:
        type: aws_iam
api-plan:
  - httpApi:
      method: GET
      path: /fleets/{name}/export
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /instances/{name}/export
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/plan
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/plan
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /specs/plan
      authorizer:
        type: aws_iam
api-report:
  - httpApi:
      method: GET
      path: /report
      authorizer:
        type: aws_iam
api-write:
  - httpApi:
      method: PUT
      path: /fleets/{name}
      authorizer:
        type: aws_iam
  - httpApi:
      method: PUT
      path: /instances/{name}
      authorizer:
        type: aws_iam
  - httpApi:
      method: DELETE
      path: /fleets/{name}
      authorizer:
        type: aws_iam
  - httpApi:
      method: DELETE
      path: /instances/{name}
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/reconcile
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/reconcile
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/taint
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/taint
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/pause
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/pause
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/resume
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/resume
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/scale
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/scale
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /pause
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /resume
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/rollback
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/rollback
      authorizer:
        type: aws_iam
api-import:
  - httpApi:
      method: GET
      path: /resume
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/import
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/import
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /fleets/{name}/release
      authorizer:
        type: aws_iam
  - httpApi:
      method: POST
      path: /instances/{name}/release
      authorizer:
        type: aws_iam
  - httpApi:
      method: GET
      path: /unmanaged
      authorizer:
        type: aws_iam
