# The deployed stack. `spotkeeper local` reads its routes, schedule, event patterns, queue, timeouts and table keys.
service: spotkeeper

# `spotkeeper deploy` sets these; see docs/deploy.md.
params:
  default:
    # Role ARNs, joined by commas.
    passRoles: none
    alarmEmail: none
    scanInterval: 1 minute
    # How long without a finished scan raises the alarm.
    scanSilenceSeconds: 600
    scanMemoryMb: 512
    tableName: spotkeeper
    # `existing` runs on a table that an earlier stack left behind, or on one restored from a backup.
    tableSource: stack
    # `hidden` keeps launch scripts out of every answer but that of their own route.
    userData: shown

provider:
  name: aws
  stackName: spotkeeper
  stage: live
  runtime: nodejs24.x
  architecture: arm64
  memorySize: 512
  timeout: 60
  logRetentionInDays: 30
  versionFunctions: false
  environment:
    TABLE_NAME: ${param:tableName}
    STACK_NAME: spotkeeper
    USER_DATA: ${param:userData}
    SCAN_SILENCE_SECONDS: ${param:scanSilenceSeconds}
    ACCOUNT_ID: { Ref: AWS::AccountId }

package:
  individually: true
  excludeDevDependencies: false
  patterns: ["!**"]

# Fragments that the functions, roles and alarms below share.
custom:
  startsExecutions: &startsExecutions
    STATE_MACHINE_ARN: { Ref: StateMachine }
  trustLambda: &trustLambda
    Version: "2012-10-17"
    Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
  writeLogs: &writeLogs
    Effect: Allow
    Action: [logs:CreateLogStream, logs:PutLogEvents]
  onTable: &onTable
    Effect: Allow
    Resource:
      Fn::Sub: arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${param:tableName}
  # A restored table has another id, which is how the stack knows to start paused.
  identifyTable: &identifyTable
    <<: *onTable
    Action: dynamodb:DescribeTable
  # Describe calls take no resource, and EC2's guide warns that naming Spot Fleet requests breaks their tagging.
  anywhere: &anywhere
    Effect: Allow
    Resource: "*"
    Condition: { StringEquals: { aws:RequestedRegion: { Ref: AWS::Region } } }
  readScaling: &readScaling
    <<: *anywhere
    Action:
      - application-autoscaling:DescribeScalableTargets
      - application-autoscaling:DescribeScalingPolicies
      - application-autoscaling:DescribeScheduledActions
      - cloudwatch:DescribeAlarms
  # The Price List is served from three regions, so this one cannot be held to the stack's.
  readPriceList: &readPriceList
    Effect: Allow
    Action: pricing:GetProducts
    Resource: "*"
  # For `resolve:ssm:`. AWS's public parameters have no account, and a shared one has its owner's.
  readParameters: &readParameters
    Effect: Allow
    Action: ssm:GetParameter
    Resource: { Fn::Sub: "arn:${AWS::Partition}:ssm:${AWS::Region}:*:parameter/*" }
  # What a fleet's budget buys, once it is short of its target.
  priceBudgets: &priceBudgets
    <<: *anywhere
    Action: [ec2:DescribeSpotPriceHistory, ec2:DescribeInstanceTypes, ec2:DescribeLaunchTemplateVersions]
  # No handler calls RunInstances: EC2 checks that whoever asks for a fleet could launch and tag its instances.
  launchInstances: &launchInstances
    <<: *anywhere
    Action: [ec2:RunInstances, ec2:CreateTags]
  makeTemplates: &makeTemplates
    Effect: Allow
    Action: [ec2:CreateLaunchTemplate, ec2:CreateTags]
    Resource: { Fn::Sub: "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*" }
    Condition: { "Null": { aws:RequestTag/spotkeeper:uid: "false" } }

  # Whoever can add a version decides what its fleets launch, so this is held to the templates that we made.
  versionTemplates: &versionTemplates
    <<: *makeTemplates
    Action: ec2:CreateLaunchTemplateVersion
    Condition: { "Null": { aws:ResourceTag/spotkeeper:uid: "false" } }

  # IAM cannot tell our fleets' instances from another fleet's: they carry no tag of ours. Only AWS can set this one.
  terminateFleetInstances: &terminateFleetInstances
    Effect: Allow
    Action: ec2:TerminateInstances
    Resource: { Fn::Sub: "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*" }
    Condition: { "Null": { ec2:ResourceTag/aws:ec2spot:fleet-request-id: "false" } }
  # A single instance has no such tag, and ours reach it too late to rely on.
  terminateSpotInstances: &terminateSpotInstances
    <<: *terminateFleetInstances
    Condition: { StringEquals: { ec2:InstanceMarketType: spot } }
  onClusters: &onClusters
    Effect: Allow
    Resource:
      - Fn::Sub: arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:cluster/*
      - Fn::Sub: arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:container-instance/*
  passRoles: &passRoles
    Fn::If:
      - HasPassRoles
      - Effect: Allow
        Action: iam:PassRole
        Resource: { Fn::Split: [",", "${param:passRoles}"] }
        Condition: { StringEquals: { iam:PassedToService: [ec2.amazonaws.com, spotfleet.amazonaws.com] } }
      - Ref: AWS::NoValue
  # EC2 creates these two roles on an account's first Spot request, in the caller's name.
  createSpotServiceRoles: &createSpotServiceRoles
    Effect: Allow
    Action: iam:CreateServiceLinkedRole
    Resource: { Fn::Sub: "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/*" }
    Condition: { StringEquals: { iam:AWSServiceName: [spot.amazonaws.com, spotfleet.amazonaws.com] } }
  startExecutions: &startExecutions
    Effect: Allow
    Action: states:StartExecution
    Resource: { Ref: StateMachine }
  publishEvents: &publishEvents
    Effect: Allow
    Action: events:PutEvents
    Resource: { Fn::Sub: "arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default" }
    Condition: { StringEquals: { events:source: spotkeeper } }
  sendFromRules: &sendFromRules
    Effect: Allow
    Principal: { Service: events.amazonaws.com }
    Action: sqs:SendMessage
    Condition:
      ArnLike:
        aws:SourceArn: { Fn::Sub: "arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/spotkeeper-*" }
  rule: &rule
    Type: AWS::Events::Rule
    DependsOn: [EventQueuePolicy, DeadLettersPolicy]
  toQueue: &toQueue
    - Id: queue
      Arn: { Fn::GetAtt: [EventQueue, Arn] }
      DeadLetterConfig: { Arn: { Fn::GetAtt: [DeadLetters, Arn] } }
  alarm: &alarm
    Statistic: Sum
    Period: 300
    EvaluationPeriods: 1
    ComparisonOperator: GreaterThanThreshold
    Threshold: 0
    TreatMissingData: notBreaching
    AlarmActions: [{ Ref: AlarmTopic }]

functions:
  apiRead:
    handler: dist/functions/api-read.handler
    package: { patterns: [dist/functions/api-read.mjs] }
    role: ApiReadRole
    timeout: 29
    memorySize: 1024
    events: ${file(serverless.routes.yml):api-read}

  apiPlan:
    handler: dist/functions/api-plan.handler
    package: { patterns: [dist/functions/api-plan.mjs] }
    role: ApiPlanRole
    timeout: 29
    memorySize: 1024
    events: ${file(serverless.routes.yml):api-plan}

  apiWrite:
    handler: dist/functions/api-write.handler
    package: { patterns: [dist/functions/api-write.mjs] }
    role: ApiWriteRole
    timeout: 29
    memorySize: 1024
    environment: *startsExecutions
    events: ${file(serverless.routes.yml):api-write}

  apiImport:
    handler: dist/functions/api-import.handler
    package: { patterns: [dist/functions/api-import.mjs] }
    role: ApiImportRole
    timeout: 29
    memorySize: 1024
    environment: *startsExecutions
    events: ${file(serverless.routes.yml):api-import}

  apiHealth:
    handler: dist/functions/api-health.handler
    package: { patterns: [dist/functions/api-health.mjs] }
    role: ApiHealthRole
    timeout: 29
    memorySize: 1024
    events: ${file(serverless.routes.yml):api-health}

  apiReport:
    handler: dist/functions/api-report.handler
    package: { patterns: [dist/functions/api-report.mjs] }
    role: ApiReportRole
    timeout: 29
    memorySize: 1024
    events: ${file(serverless.routes.yml):api-report}

  validate:
    handler: dist/functions/validate.handler
    package: { patterns: [dist/functions/validate.mjs] }
    role: ValidateRole

  decide:
    handler: dist/functions/decide.handler
    package: { patterns: [dist/functions/decide.mjs] }
    role: DecideRole

  buildLaunchSpecs:
    handler: dist/functions/build-launch-specs.handler
    package: { patterns: [dist/functions/build-launch-specs.mjs] }
    role: BuildLaunchSpecsRole

  requestWithRetry:
    handler: dist/functions/request-with-retry.handler
    package: { patterns: [dist/functions/request-with-retry.mjs] }
    role: RequestWithRetryRole

  modify:
    handler: dist/functions/modify.handler
    package: { patterns: [dist/functions/modify.mjs] }
    role: ModifyRole

  checkHealth:
    handler: dist/functions/check-health.handler
    package: { patterns: [dist/functions/check-health.mjs] }
    role: CheckHealthRole

  terminate:
    handler: dist/functions/terminate.handler
    package: { patterns: [dist/functions/terminate.mjs] }
    role: TerminateRole

  drain:
    handler: dist/functions/drain.handler
    package: { patterns: [dist/functions/drain.mjs] }
    role: DrainRole

  cancel:
    handler: dist/functions/cancel.handler
    package: { patterns: [dist/functions/cancel.mjs] }
    role: CancelRole

  tagInstances:
    handler: dist/functions/tag-instances.handler
    package: { patterns: [dist/functions/tag-instances.mjs] }
    role: TagInstancesRole

  syncScaling:
    handler: dist/functions/sync-scaling.handler
    package: { patterns: [dist/functions/sync-scaling.mjs] }
    role: SyncScalingRole

  tidyTemplate:
    handler: dist/functions/tidy-template.handler
    package: { patterns: [dist/functions/tidy-template.mjs] }
    role: TidyTemplateRole

  readBack:
    handler: dist/functions/read-back.handler
    package: { patterns: [dist/functions/read-back.mjs] }
    role: ReadBackRole

  recordFailure:
    handler: dist/functions/record-failure.handler
    package: { patterns: [dist/functions/record-failure.mjs] }
    role: RecordFailureRole

  scan:
    handler: dist/functions/scan.handler
    package: { patterns: [dist/functions/scan.mjs] }
    role: ScanRole
    timeout: 300
    # It runs 43,200 times a month, so its memory is most of a quiet stack's bill.
    memorySize: ${param:scanMemoryMb}
    # The next scan is the retry.
    maximumRetryAttempts: 0
    environment: *startsExecutions
    events:
      - schedule: rate(${param:scanInterval})

  onEvent:
    handler: dist/functions/on-event.handler
    package: { patterns: [dist/functions/on-event.mjs] }
    role: OnEventRole
    timeout: 25
    environment:
      <<: *startsExecutions
      EVENT_QUEUE_URL: { Ref: EventQueue }
    events:
      # No batching window: with one, Lambda may hold a lone notice for 20 seconds. The handler gathers a storm itself.
      - sqs:
          arn: { Fn::GetAtt: [EventQueue, Arn] }
          batchSize: 10
          maximumConcurrency: 2
          functionResponseType: ReportBatchItemFailures

resources:
  Description: spotkeeper, a reconciler for EC2 Spot Fleets

  # A deployment passes no parameters, so these always take their defaults.
  Parameters:
    PassRoleList: { Type: String, Default: "${param:passRoles}" }
    AlarmAddress: { Type: String, Default: "${param:alarmEmail}" }
    TableOrigin: { Type: String, Default: "${param:tableSource}", AllowedValues: [stack, existing] }

  Conditions:
    HasPassRoles: { Fn::Not: [{ Fn::Equals: [{ Ref: PassRoleList }, none] }] }
    HasAlarmEmail: { Fn::Not: [{ Fn::Equals: [{ Ref: AlarmAddress }, none] }] }
    OwnsTable: { Fn::Equals: [{ Ref: TableOrigin }, stack] }

  Resources:
    # The name is fixed so that a second stack cannot start on an empty table and make every fleet again.
    Table:
      Type: AWS::DynamoDB::Table
      Condition: OwnsTable
      DeletionPolicy: Retain
      UpdateReplacePolicy: Retain
      Properties:
        TableName: ${param:tableName}
        BillingMode: PAY_PER_REQUEST
        AttributeDefinitions: [{ AttributeName: pk, AttributeType: S }, { AttributeName: sk, AttributeType: S }]
        KeySchema: [{ AttributeName: pk, KeyType: HASH }, { AttributeName: sk, KeyType: RANGE }]
        TimeToLiveSpecification: { AttributeName: expires, Enabled: true }
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
        DeletionProtectionEnabled: true

    StateMachine:
      Type: AWS::StepFunctions::StateMachine
      Properties:
        StateMachineName: spotkeeper-reconcile
        RoleArn: { Fn::GetAtt: [StateMachineRole, Arn] }
        LoggingConfiguration: { Level: "OFF", IncludeExecutionData: false }
        Definition: ${file(statemachines/reconcile.asl.json)}
        DefinitionSubstitutions:
          ValidateArn: { Fn::GetAtt: [ValidateLambdaFunction, Arn] }
          DecideArn: { Fn::GetAtt: [DecideLambdaFunction, Arn] }
          BuildLaunchSpecsArn: { Fn::GetAtt: [BuildLaunchSpecsLambdaFunction, Arn] }
          RequestWithRetryArn: { Fn::GetAtt: [RequestWithRetryLambdaFunction, Arn] }
          ModifyArn: { Fn::GetAtt: [ModifyLambdaFunction, Arn] }
          CheckHealthArn: { Fn::GetAtt: [CheckHealthLambdaFunction, Arn] }
          TerminateArn: { Fn::GetAtt: [TerminateLambdaFunction, Arn] }
          DrainArn: { Fn::GetAtt: [DrainLambdaFunction, Arn] }
          CancelArn: { Fn::GetAtt: [CancelLambdaFunction, Arn] }
          TagInstancesArn: { Fn::GetAtt: [TagInstancesLambdaFunction, Arn] }
          SyncScalingArn: { Fn::GetAtt: [SyncScalingLambdaFunction, Arn] }
          TidyTemplateArn: { Fn::GetAtt: [TidyTemplateLambdaFunction, Arn] }
          ReadBackArn: { Fn::GetAtt: [ReadBackLambdaFunction, Arn] }
          RecordFailureArn: { Fn::GetAtt: [RecordFailureLambdaFunction, Arn] }

    EventQueue:
      Type: AWS::SQS::Queue
      Properties:
        # Only just over the handler's timeout, since a notice is worth little after two minutes.
        VisibilityTimeout: 30
        MessageRetentionPeriod: 86400
        SqsManagedSseEnabled: true
        RedrivePolicy: { deadLetterTargetArn: { Fn::GetAtt: [DeadLetters, Arn] }, maxReceiveCount: 10 }

    EventQueuePolicy:
      Type: AWS::SQS::QueuePolicy
      Properties:
        Queues: [{ Ref: EventQueue }]
        PolicyDocument:
          Version: "2012-10-17"
          Statement:
            - { <<: *sendFromRules, Resource: { Fn::GetAtt: [EventQueue, Arn] } }

    FleetStateRule:
      <<: *rule
      Properties:
        Name: spotkeeper-queue-fleet-state
        Targets: *toQueue
        EventPattern:
          source: [aws.ec2spotfleet]
          detail-type: [EC2 Spot Fleet State Change]
          detail:
            sub-type: [modify_succeeded, expired, cancelled, cancelled_running, cancelled_terminating]

    FleetInstanceRule:
      <<: *rule
      Properties:
        Name: spotkeeper-queue-fleet-instance
        Targets: *toQueue
        EventPattern:
          source: [aws.ec2spotfleet]
          detail-type: [EC2 Spot Fleet Instance Change]
          detail:
            sub-type: [launched, terminated]

    FleetErrorRule:
      <<: *rule
      Properties:
        Name: spotkeeper-queue-fleet-error
        Targets: *toQueue
        EventPattern:
          source: [aws.ec2spotfleet]
          detail-type: [EC2 Spot Fleet Error]

    SpotNoticeRule:
      <<: *rule
      Properties:
        Name: spotkeeper-queue-spot-notice
        Targets: *toQueue
        EventPattern:
          source: [aws.ec2]
          detail-type: [EC2 Spot Instance Interruption Warning, EC2 Instance Rebalance Recommendation]

    InstanceStateRule:
      <<: *rule
      Properties:
        Name: spotkeeper-queue-instance-state
        Targets: *toQueue
        EventPattern:
          source: [aws.ec2]
          detail-type: [EC2 Instance State-change Notification]
          detail:
            # Every launch in the account would cost an invocation. A request that waits for an instance is polled.
            state: [stopped, terminated]

    ExecutionEndRule:
      <<: *rule
      Properties:
        Name: spotkeeper-queue-execution-end
        Targets: *toQueue
        EventPattern:
          source: [aws.states]
          detail-type: [Step Functions Execution Status Change]
          detail:
            stateMachineArn: [{ Ref: StateMachine }]
            $or:
              - status: [FAILED, TIMED_OUT, ABORTED]
              - output: [{ wildcard: "*unfinished*" }]

    DeadLetters:
      Type: AWS::SQS::Queue
      Properties:
        MessageRetentionPeriod: 1209600
        SqsManagedSseEnabled: true

    DeadLettersPolicy:
      Type: AWS::SQS::QueuePolicy
      Properties:
        Queues: [{ Ref: DeadLetters }]
        PolicyDocument:
          Version: "2012-10-17"
          Statement:
            - { <<: *sendFromRules, Resource: { Fn::GetAtt: [DeadLetters, Arn] } }

    AlarmTopic:
      Type: AWS::SNS::Topic

    AlarmEmail:
      Type: AWS::SNS::Subscription
      Condition: HasAlarmEmail
      Properties: { TopicArn: { Ref: AlarmTopic }, Protocol: email, Endpoint: "${param:alarmEmail}" }

    # An alarm's text is fixed. This follows it to the same topic, and names the resource and the cause.
    AttentionRule:
      Type: AWS::Events::Rule
      Properties:
        EventPattern: { source: [spotkeeper], detail-type: [Spotkeeper NeedsAttention] }
        Targets:
          - Id: alarm-topic
            Arn: { Ref: AlarmTopic }
            RoleArn: { Fn::GetAtt: [AttentionRole, Arn] }
            InputTransformer:
              InputPathsMap: { kind: $.detail.kind, name: $.detail.name, text: $.detail.text }
              InputTemplate: '"<kind>/<name>: <text> For more: spotkeeper explain <kind>/<name>"'

    AttentionRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument:
          Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: sts:AssumeRole
              Principal: { Service: events.amazonaws.com }
              Condition: { StringEquals: { aws:SourceAccount: { Ref: AWS::AccountId } } }
        Policies:
          - PolicyName: attention
            PolicyDocument:
              Version: "2012-10-17"
              Statement: [{ Effect: Allow, Action: sns:Publish, Resource: { Ref: AlarmTopic } }]

    ReconcileFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: spotkeeper-reconcile-failed
        AlarmDescription: A resource failed to reconcile. `spotkeeper list` shows which, and why.
        Namespace: Spotkeeper
        MetricName: ReconcileFailed

    ExecutionFailedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: spotkeeper-execution-failed
        AlarmDescription: An execution failed before it could record a reason.
        Namespace: AWS/States
        Dimensions: [{ Name: StateMachineArn, Value: { Ref: StateMachine } }]
        MetricName: ExecutionsFailed

    ScanStoppedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: spotkeeper-scan-stopped
        AlarmDescription: No scan has finished lately, so drift may go unseen.
        Namespace: Spotkeeper
        MetricName: ScanCompleted
        Period: ${param:scanSilenceSeconds}
        ComparisonOperator: LessThanThreshold
        Threshold: 1
        TreatMissingData: breaching

    DeadLettersAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: spotkeeper-dead-letters
        AlarmDescription: An event could not be handled and waits in the dead-letter queue.
        Namespace: AWS/SQS
        Dimensions: [{ Name: QueueName, Value: { Fn::GetAtt: [DeadLetters, QueueName] } }]
        MetricName: ApproximateNumberOfMessagesVisible
        Statistic: Maximum

    LastingShortfallAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: spotkeeper-lasting-shortfall
        AlarmDescription: A resource has been short of capacity for over 15 minutes. `spotkeeper list` shows which, and why.
        Namespace: Spotkeeper
        MetricName: LastingShortfall
        Statistic: Maximum
        Period: ${param:scanSilenceSeconds}

    ContestedAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        <<: *alarm
        AlarmName: spotkeeper-contested
        AlarmDescription: Something else keeps undoing a repair. `spotkeeper list` shows where; see ignore_changes.
        Namespace: Spotkeeper
        MetricName: Contested
        Statistic: Maximum
        Period: ${param:scanSilenceSeconds}

    StateMachineRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument:
          Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: sts:AssumeRole
              Principal: { Service: states.amazonaws.com }
              Condition: { StringEquals: { aws:SourceAccount: { Ref: AWS::AccountId } } }
        Policies:
          - PolicyName: invoke-steps
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: lambda:InvokeFunction
                  Resource:
                    - Fn::GetAtt: [ValidateLambdaFunction, Arn]
                    - Fn::GetAtt: [DecideLambdaFunction, Arn]
                    - Fn::GetAtt: [BuildLaunchSpecsLambdaFunction, Arn]
                    - Fn::GetAtt: [RequestWithRetryLambdaFunction, Arn]
                    - Fn::GetAtt: [ModifyLambdaFunction, Arn]
                    - Fn::GetAtt: [CheckHealthLambdaFunction, Arn]
                    - Fn::GetAtt: [TerminateLambdaFunction, Arn]
                    - Fn::GetAtt: [DrainLambdaFunction, Arn]
                    - Fn::GetAtt: [CancelLambdaFunction, Arn]
                    - Fn::GetAtt: [TagInstancesLambdaFunction, Arn]
                    - Fn::GetAtt: [SyncScalingLambdaFunction, Arn]
                    - Fn::GetAtt: [TidyTemplateLambdaFunction, Arn]
                    - Fn::GetAtt: [ReadBackLambdaFunction, Arn]
                    - Fn::GetAtt: [RecordFailureLambdaFunction, Arn]

    ApiReadRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: api-read
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ApiReadLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query]
                - <<: *anywhere
                  Action: [ec2:DescribeInstances, ec2:DescribeSpotPriceHistory]
                - *readPriceList

    ApiPlanRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: api-plan
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ApiPlanLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
                - *readScaling
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotPriceHistory
                    # For an export.
                    - application-autoscaling:ListTagsForResource
                    - ec2:DescribeSpotFleetRequests
                    # What a plan looks up.
                    - ec2:DescribeImages
                    - ec2:DescribeInstances
                    - ec2:DescribeInstanceTypes
                    - ec2:DescribeKeyPairs
                    - ec2:DescribeLaunchTemplateVersions
                    - ec2:DescribeSecurityGroups
                    - ec2:DescribeSubnets
                    - ec2:DescribeVolumes
                    - ec2:GetInstanceTypesFromInstanceRequirements
                    - servicequotas:GetServiceQuota
                    - servicequotas:GetAWSDefaultServiceQuota
                - *readPriceList
                - *readParameters

    ApiWriteRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: api-write
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ApiWriteLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action:
                    [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
                - *startExecutions
                - *readParameters

    ApiImportRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: api-import
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ApiImportLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action:
                    [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
                - *readScaling
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotFleetRequests
                    - ec2:DescribeSpotInstanceRequests
                    - ec2:DescribeSpotFleetInstances
                    - ec2:DescribeInstances
                    - ec2:DescribeInstanceAttribute
                    - ec2:DescribeImages
                    - ec2:DescribeLaunchTemplates
                    - ec2:DescribeLaunchTemplateVersions
                    - ec2:CreateTags
                    - ec2:DeleteTags
                - *startExecutions

    ApiHealthRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: api-health
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ApiHealthLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotFleetRequests
                    - ec2:DescribeSpotFleetRequestHistory
                    - ec2:DescribeSpotInstanceRequests
                    - ec2:DescribeSpotFleetInstances
                    - ec2:DescribeInstances
                    - ec2:DescribeInstanceStatus
                    - ec2:DescribeInstanceTypes
                    - elasticloadbalancing:DescribeTargetHealth
                    - elasticloadbalancing:DescribeInstanceHealth
                    - cloudwatch:DescribeAlarms
                    # No handler calls this: a classic load balancer asks EC2 in the caller's name.
                    - ec2:DescribeClassicLinkInstances
                - *priceBudgets
                - *readPriceList
                - <<: *onClusters
                  Action: [ecs:ListContainerInstances, ecs:DescribeContainerInstances]

    ApiReportRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: api-report
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ApiReportLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query]
                - <<: *anywhere
                  Action: [ec2:DescribeInstances, ec2:DescribeSpotInstanceRequests, ec2:DescribeSpotPriceHistory]
                - *readPriceList

    ValidateRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: validate
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ValidateLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem]

    DecideRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: decide
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [DecideLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action:
                    [
                      dynamodb:GetItem,
                      dynamodb:BatchGetItem,
                      dynamodb:Query,
                      dynamodb:PutItem,
                      dynamodb:UpdateItem,
                      dynamodb:DeleteItem,
                    ]
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotFleetRequests
                    - ec2:DescribeSpotFleetRequestHistory
                    - ec2:DescribeSpotInstanceRequests
                    - ec2:DescribeInstances
                - *publishEvents

    BuildLaunchSpecsRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: build-launch-specs
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [BuildLaunchSpecsLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - *readScaling
                - <<: *anywhere
                  Action:
                    - ec2:DescribeImages
                    - ec2:DescribeSubnets
                    - application-autoscaling:ListTagsForResource
                - *makeTemplates
                - *versionTemplates

    RequestWithRetryRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: request-with-retry
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [RequestWithRetryLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - <<: *anywhere
                  Action:
                    - ec2:RequestSpotFleet
                    - ec2:RequestSpotInstances
                    # To find a fleet that already runs under the resource's name.
                    - ec2:DescribeTags
                    - ec2:DescribeSpotFleetRequests
                    - ec2:DescribeSpotInstanceRequests
                    - ec2:DescribeInstances
                    # EC2 asks this of whoever requests a fleet with replace_unhealthy_instances.
                    - ec2:DescribeInstanceStatus
                - *launchInstances
                - *passRoles
                - *createSpotServiceRoles

    ModifyRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: modify
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ModifyLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - <<: *anywhere
                  Action:
                    - ec2:ModifySpotFleetRequest
                    - ec2:CreateTags
                    - ec2:DeleteTags
                    - ec2:DescribeImages
                    - ec2:DescribeSubnets
                - *makeTemplates
                - *versionTemplates
                - *launchInstances
                - *passRoles

    CheckHealthRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: check-health
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [CheckHealthLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action:
                    [
                      dynamodb:GetItem,
                      dynamodb:BatchGetItem,
                      dynamodb:Query,
                      dynamodb:PutItem,
                      dynamodb:UpdateItem,
                      dynamodb:DeleteItem,
                    ]
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotFleetRequests
                    - ec2:DescribeSpotFleetRequestHistory
                    - ec2:DescribeSpotInstanceRequests
                    - ec2:DescribeSpotFleetInstances
                    - ec2:DescribeInstances
                    - ec2:DescribeVolumes
                    - ec2:DescribeLaunchTemplates
                    - ec2:DescribeInstanceStatus
                    - ec2:DescribeInstanceTypes
                    - elasticloadbalancing:DescribeTargetHealth
                    - elasticloadbalancing:DescribeInstanceHealth
                    # Composite alarms are described only for a caller who may describe every alarm.
                    - cloudwatch:DescribeAlarms
                    # No handler calls this: a classic load balancer asks EC2 in the caller's name.
                    - ec2:DescribeClassicLinkInstances
                - <<: *onClusters
                  Action: [ecs:ListContainerInstances, ecs:DescribeContainerInstances]
                - *publishEvents

    DrainRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: drain
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [DrainLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - <<: *anywhere
                  Action:
                    - elasticloadbalancing:DescribeTargetHealth
                    - elasticloadbalancing:DescribeInstanceHealth
                    # No handler calls these: the load balancers ask EC2 in the caller's name.
                    - ec2:DescribeAccountAttributes
                    - ec2:DescribeClassicLinkInstances
                    - ec2:DescribeInstances
                    - ec2:DescribeInternetGateways
                    - ec2:DescribeSubnets
                    - ec2:DescribeVpcClassicLink
                    - ec2:DescribeVpcs
                - Effect: Allow
                  Action: [elasticloadbalancing:DeregisterTargets, elasticloadbalancing:RegisterTargets]
                  Resource:
                    Fn::Sub: arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:targetgroup/*
                - Effect: Allow
                  Action:
                    - elasticloadbalancing:DeregisterInstancesFromLoadBalancer
                    - elasticloadbalancing:RegisterInstancesWithLoadBalancer
                  Resource:
                    Fn::Sub: arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}:${AWS::AccountId}:loadbalancer/*
                - <<: *onClusters
                  Action:
                    [ecs:ListContainerInstances, ecs:DescribeContainerInstances, ecs:UpdateContainerInstancesState]

    TerminateRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: terminate
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [TerminateLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - *terminateFleetInstances

    CancelRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: cancel
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [CancelLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - <<: *anywhere
                  Action:
                    - ec2:CancelSpotFleetRequests
                    - ec2:CancelSpotInstanceRequests
                    - ec2:DescribeInstances
                - *terminateFleetInstances
                - *terminateSpotInstances

    TagInstancesRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: tag-instances
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [TagInstancesLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotFleetInstances
                    - ec2:DescribeInstances
                    - ec2:DescribeVolumes
                    - ec2:CreateTags
                    - ec2:DeleteTags
                - <<: *terminateSpotInstances
                  Action: [ec2:ModifyInstanceMetadataOptions, ec2:ModifyInstanceAttribute]

    SyncScalingRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: sync-scaling
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [SyncScalingLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - *readScaling
                - <<: *anywhere
                  Action:
                    - application-autoscaling:RegisterScalableTarget
                    - application-autoscaling:DeregisterScalableTarget
                    - application-autoscaling:PutScalingPolicy
                    - application-autoscaling:DeleteScalingPolicy
                    - application-autoscaling:PutScheduledAction
                    - application-autoscaling:TagResource
                    # Application Auto Scaling tries these four in the caller's name, with made-up names and ids.
                    - cloudwatch:PutMetricAlarm
                    - cloudwatch:DeleteAlarms
                    - ec2:DescribeSpotFleetRequests
                    - ec2:ModifySpotFleetRequest
                # It creates its own role on first use.
                - <<: *createSpotServiceRoles
                  Condition: { StringEquals: { iam:AWSServiceName: ec2.application-autoscaling.amazonaws.com } }

    TidyTemplateRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: tidy-template
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [TidyTemplateLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                - <<: *anywhere
                  Action: ec2:DescribeLaunchTemplateVersions
                - <<: *versionTemplates
                  Action: [ec2:ModifyLaunchTemplate, ec2:DeleteLaunchTemplateVersions, ec2:DeleteLaunchTemplate]

    ReadBackRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: read-back
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ReadBackLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action:
                    [
                      dynamodb:GetItem,
                      dynamodb:BatchGetItem,
                      dynamodb:Query,
                      dynamodb:PutItem,
                      dynamodb:UpdateItem,
                      dynamodb:DeleteItem,
                    ]
                - *readScaling
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotFleetRequests
                    - ec2:DescribeSpotFleetRequestHistory
                    - ec2:DescribeSpotInstanceRequests
                    - ec2:DescribeSpotFleetInstances
                    - ec2:DescribeInstances
                    - ec2:DescribeVolumes
                    - ec2:DescribeLaunchTemplates
                - *publishEvents
                - *priceBudgets
                - *readPriceList

    RecordFailureRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: record-failure
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [RecordFailureLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:PutItem]
                - *publishEvents

    ScanRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: scan
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [ScanLogGroup, Arn] } }
                - *identifyTable
                - <<: *onTable
                  Action:
                    [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
                - *readScaling
                - <<: *anywhere
                  Action:
                    - ec2:DescribeSpotFleetRequests
                    - ec2:DescribeSpotFleetRequestHistory
                    - ec2:DescribeSpotInstanceRequests
                    - ec2:DescribeSpotFleetInstances
                    - ec2:DescribeInstances
                    - ec2:DescribeVolumes
                    - ec2:DescribeLaunchTemplates
                    - ec2:CancelSpotFleetRequests
                    - ec2:CancelSpotInstanceRequests
                - *terminateFleetInstances
                - *terminateSpotInstances
                - *startExecutions
                - { Effect: Allow, Action: states:ListExecutions, Resource: { Ref: StateMachine } }
                - *publishEvents
                - *priceBudgets
                - *readPriceList

    OnEventRole:
      Type: AWS::IAM::Role
      Properties:
        AssumeRolePolicyDocument: *trustLambda
        Policies:
          - PolicyName: on-event
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - { <<: *writeLogs, Resource: { Fn::GetAtt: [OnEventLogGroup, Arn] } }
                - <<: *onTable
                  Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem]
                - <<: *anywhere
                  Action:
                    - ec2:DescribeInstances
                - *startExecutions
                - Effect: Allow
                  Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                  Resource: { Fn::GetAtt: [EventQueue, Arn] }

  Outputs:
    ApiUrl:
      Value: { Fn::GetAtt: [HttpApi, ApiEndpoint] }
    TableName:
      Value: ${param:tableName}
    StateMachineArn:
      Value: { Ref: StateMachine }
    AlarmTopicArn:
      Value: { Ref: AlarmTopic }
    DeadLetterQueueUrl:
      Value: { Ref: DeadLetters }
    PassRoles:
      Description: The roles that fleets may use, joined by commas, or `none`.
      Value: ${param:passRoles}
    # The next deployment reads these back, so that a setting left out is kept.
    TableSource:
      Value: ${param:tableSource}
    AlarmEmail:
      Value: ${param:alarmEmail}
    ScanInterval:
      Value: ${param:scanInterval}
    UserData:
      Value: ${param:userData}
    ScanMemoryMb:
      Value: ${param:scanMemoryMb}
