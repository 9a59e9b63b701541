AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::LanguageExtensions
Description: Usher on ECS Fargate, with two replicas and a service for each agent role. See docs/deployment.md.

Parameters:
  Name:
    Type: String
    Default: usher
    AllowedPattern: "[a-z][a-z0-9]{1,23}"
    Description: Starts the names of queues and secrets. 2 to 24 lower-case letters and digits, unique in the account.
  Image: {Type: String, Description: "The image built from deploy/Dockerfile for linux/amd64, in this account's ECR"}
  Vpc: {Type: "AWS::EC2::VPC::Id", Description: A VPC with DNS support and DNS host names}
  PrivateSubnets: {Type: "List<AWS::EC2::Subnet::Id>", Description: "For tasks and the database: two zones or more, with NAT"}
  LoadBalancerSubnets: {Type: "List<AWS::EC2::Subnet::Id>", Description: One in each of those zones}
  LoadBalancerScheme: {Type: String, Default: internal, AllowedValues: [internal, internet-facing]}
  ClientRange: {Type: String, AllowedPattern: '(\d{1,3}\.){3}\d{1,3}/\d{1,2}', Description: "Who may reach the API, as in 10.0.0.0/16"}
  Certificate: {Type: String, AllowedPattern: "arn:.+:acm:.+", Description: The ARN of an ACM certificate for the API's name}
  DatabaseClass: {Type: String, Default: db.m7g.large}
  EventStoreSecret:
    Type: String
    Default: ""
    Description: The full ARN of a secret that holds an esdb:// URL. Without it, the log is in PostgreSQL. Choose before the first start.
  QueueRegions: {Type: String, Default: "", Description: "Further regions that have agents and queues, with commas between them"}
  AlertEmail: {Type: String, Default: "", Description: An address to subscribe to the alerts}
  MaxAgents: {Type: Number, Default: 10, MinValue: 2, Description: The most tasks that one role scales out to}

Conditions:
  HasEventStore: !Not [!Equals [!Ref EventStoreSecret, ""]]
  HasAlertEmail: !Not [!Equals [!Ref AlertEmail, ""]]

Mappings:
  Roles:
    Intake: {Name: intake, Cpu: "256", Memory: "512"}
    Verification: {Name: verification, Cpu: "512", Memory: "1024"}
    Provisioning: {Name: provisioning, Cpu: "256", Memory: "512"}
    Communications: {Name: communications, Cpu: "256", Memory: "512"}
    ExtractorPdf: {Name: extractor-pdf, Cpu: "1024", Memory: "2048"}
    ExtractorHtml: {Name: extractor-html, Cpu: "512", Memory: "1024"}
    ExtractorImage: {Name: extractor-image, Cpu: "1024", Memory: "2048"}
    ClassifierType: {Name: classifier-type, Cpu: "256", Memory: "512"}
    ClassifierLanguage: {Name: classifier-language, Cpu: "256", Memory: "512"}
    Summarizer: {Name: summarizer, Cpu: "256", Memory: "512"}
    QualityCheck: {Name: quality-check, Cpu: "256", Memory: "512"}

Resources:
  # Messages. The server makes each agent's queue, and these two in further regions, with the same values.
  DeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {QueueName: !Sub "${Name}-dead-letters", SqsManagedSseEnabled: true, MessageRetentionPeriod: 345600, VisibilityTimeout: 10}
  Reports:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      QueueName: !Sub "${Name}-reports"
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 86400
      VisibilityTimeout: 10
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 50}
  Alerts: {Type: "AWS::SNS::Topic"}
  AlertSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlertEmail
    Properties: {TopicArn: !Ref Alerts, Protocol: email, Endpoint: !Ref AlertEmail}
  DeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message has entered the dead-letter queue. SQS moves unreadable ones there without telling Usher.
      Metrics:
        - Id: held
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
            Period: 60
            Stat: Maximum
        - {Id: arrived, Expression: "DIFF(FILL(held, 0))"}
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 5
      DatapointsToAlarm: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]
  # Usher sends its own alerts, so only CloudWatch can tell that it has stopped.
  StallAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: For 5 minutes, no replica has published metrics or the views have been a minute behind. See the server's log.
      Namespace: !Sub "Usher/${Name}"
      MetricName: projection.lag_seconds
      Statistic: Minimum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 60
      Period: 60
      EvaluationPeriods: 5
      TreatMissingData: breaching
      AlarmActions: [!Ref Alerts]
      OKActions: [!Ref Alerts]

  # Storage. The registry is a view, and can be rebuilt.
  Registry:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      TableName: !Sub "${Name}-agents"
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: agent_id, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: agent_id, AttributeType: S}]
  Files:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      VersioningConfiguration: {Status: Enabled}
  LargeMessages:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration: {Rules: [{Status: Enabled, ExpirationInDays: 4}]}
  Fn::ForEach::Buckets:
    - Bucket
    - [Files, LargeMessages]
    - ${Bucket}Policy:
        Type: AWS::S3::BucketPolicy
        Properties:
          Bucket: {Ref: !Sub "${Bucket}"}
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Deny
                Principal: "*"
                Action: s3:*
                Resource: [!GetAtt [!Sub "${Bucket}", Arn], !Join ["", [!GetAtt [!Sub "${Bucket}", Arn], "/*"]]]
                Condition: {Bool: {"aws:SecureTransport": "false"}}
  # RDS's own managed password changes weekly, and a running task would not hear of it.
  DatabasePassword:
    Type: AWS::SecretsManager::Secret
    Properties: {Name: !Sub "${Name}/database", GenerateSecretString: {PasswordLength: 40, ExcludePunctuation: true}}
  DatabaseSubnets:
    Type: AWS::RDS::DBSubnetGroup
    Properties: {DBSubnetGroupDescription: Usher, SubnetIds: !Ref PrivateSubnets}
  Database:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Snapshot
    UpdateReplacePolicy: Snapshot
    Properties:
      Engine: postgres
      EngineVersion: "18"
      DBInstanceClass: !Ref DatabaseClass
      DBName: usher
      MasterUsername: usher
      MasterUserPassword: !Sub "{{resolve:secretsmanager:${DatabasePassword}}}"
      MultiAZ: true
      StorageType: gp3
      AllocatedStorage: "50"
      MaxAllocatedStorage: 1000
      StorageEncrypted: true
      BackupRetentionPeriod: 14
      PubliclyAccessible: false
      DBSubnetGroupName: !Ref DatabaseSubnets
      VPCSecurityGroups: [!GetAtt DatabaseGroup.GroupId]

  # Network.
  LoadBalancerGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Usher load balancer
      VpcId: !Ref Vpc
      SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: !Ref ClientRange}]
  ServerGroup:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: Usher replicas, VpcId: !Ref Vpc}
  AgentGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Usher agents
      VpcId: !Ref Vpc
      SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 8081, ToPort: 8081, SourceSecurityGroupId: !GetAtt ServerGroup.GroupId}]
  DatabaseGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Usher database
      VpcId: !Ref Vpc
      SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 5432, ToPort: 5432, SourceSecurityGroupId: !GetAtt ServerGroup.GroupId}]
  Fn::ForEach::Callers:
    - Caller
    - [LoadBalancer, Server, Agent]
    - ServerFrom${Caller}:
        Type: AWS::EC2::SecurityGroupIngress
        Properties:
          GroupId: !GetAtt ServerGroup.GroupId
          IpProtocol: tcp
          FromPort: 8080
          ToPort: 8080
          SourceSecurityGroupId: !GetAtt [!Sub "${Caller}Group", GroupId]
  LoadBalancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      Scheme: !Ref LoadBalancerScheme
      Subnets: !Ref LoadBalancerSubnets
      SecurityGroups: [!GetAtt LoadBalancerGroup.GroupId]
      LoadBalancerAttributes: [{Key: routing.http.drop_invalid_header_fields.enabled, Value: "true"}]
  Replicas:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Vpc
      TargetType: ip
      Protocol: HTTP
      Port: 8080
      HealthCheckPath: /ready
      HealthCheckIntervalSeconds: 10
      HealthyThresholdCount: 2
      TargetGroupAttributes: [{Key: deregistration_delay.timeout_seconds, Value: "30"}]
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref LoadBalancer
      Protocol: HTTPS
      Port: 443
      SslPolicy: ELBSecurityPolicy-TLS13-1-2-2021-06
      Certificates: [{CertificateArn: !Ref Certificate}]
      DefaultActions: [{Type: forward, TargetGroupArn: !Ref Replicas}]
  Namespace:
    Type: AWS::ServiceDiscovery::PrivateDnsNamespace
    Properties: {Name: !Sub "${Name}.internal", Vpc: !Ref Vpc}
  ServerName:
    Type: AWS::ServiceDiscovery::Service
    Properties:
      Name: server
      NamespaceId: !Ref Namespace
      DnsConfig: {RoutingPolicy: MULTIVALUE, DnsRecords: [{Type: A, TTL: 10}]}
      HealthCheckCustomConfig: {FailureThreshold: 1}

  # The server. A Launcher role is ECS's, to start a task; a Role is the running program's.
  Cluster: {Type: "AWS::ECS::Cluster", Properties: {ClusterName: !Ref Name}}
  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties: {RetentionInDays: 90}
  Launching:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "ecr:GetAuthorizationToken", Resource: "*"}
          - Effect: Allow
            Action: ["ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"]
            Resource: !Sub "arn:${AWS::Partition}:ecr:*:${AWS::AccountId}:repository/*"
          - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt Logs.Arn}
  AdminToken:
    Type: AWS::SecretsManager::Secret
    Properties: {Name: !Sub "${Name}/tokens/admin", GenerateSecretString: {PasswordLength: 40, ExcludePunctuation: true}}
  # Without it, the snapshots and the files that outlast the stack could not be read.
  MasterKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties: {Description: !Sub "The master key of ${Name}", GenerateSecretString: {PasswordLength: 52, ExcludePunctuation: true}}
  # Never change a settings secret here: an update would overwrite what the operator has put in it.
  ServerSettings:
    Type: AWS::SecretsManager::Secret
    Properties: {Name: !Sub "${Name}/settings/server", SecretString: "# NAME=value lines"}
  ServerLauncher:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}]}
      ManagedPolicyArns: [!Ref Launching]
      Policies:
        - PolicyName: secrets
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource:
                  - !Sub "arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${Name}/tokens/*"
                  - !Ref DatabasePassword
                  - !Ref MasterKey
                  - !Ref ServerSettings
                  - !If [HasEventStore, !Ref EventStoreSecret, !Ref "AWS::NoValue"]
  ServerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}]}
      Policies:
        - PolicyName: usher
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:CreateQueue", "sqs:DeleteQueue", "sqs:GetQueueUrl", "sqs:SendMessage"]
                Resource: !Sub "arn:${AWS::Partition}:sqs:*:${AWS::AccountId}:${Name}-agent-*"
              - Effect: Allow
                Action: ["sqs:CreateQueue", "sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:SendMessage",
                  "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility"]
                Resource:
                  - !Sub "arn:${AWS::Partition}:sqs:*:${AWS::AccountId}:${Name}-reports"
                  - !Sub "arn:${AWS::Partition}:sqs:*:${AWS::AccountId}:${Name}-dead-letters"
              - Effect: Allow
                Action: ["dynamodb:CreateTable", "dynamodb:DescribeTable", "dynamodb:Scan", "dynamodb:PutItem", "dynamodb:DeleteItem"]
                Resource: !GetAtt Registry.Arn
              - {Effect: Allow, Action: ["s3:GetObject", "s3:PutObject"], Resource: [!Sub "${Files.Arn}/files/*", !Sub "${LargeMessages.Arn}/*"]}
              # Without this, S3 answers for a missing object as for a forbidden one.
              - {Effect: Allow, Action: "s3:ListBucket", Resource: [!GetAtt Files.Arn, !GetAtt LargeMessages.Arn]}
              # Erasure removes every version of a client's files.
              - {Effect: Allow, Action: "s3:ListBucketVersions", Resource: !GetAtt Files.Arn}
              - {Effect: Allow, Action: "s3:DeleteObjectVersion", Resource: !Sub "${Files.Arn}/files/*"}
              - {Effect: Allow, Action: ["sns:Publish", "sns:GetTopicAttributes"], Resource: !Ref Alerts}
              - Effect: Allow
                Action: cloudwatch:PutMetricData
                Resource: "*"
                Condition: {StringEquals: {"cloudwatch:namespace": !Sub "Usher/${Name}"}}
              - {Effect: Allow, Action: "cloudwatch:ListMetrics", Resource: "*"}
  ServerTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "1024"
      Memory: "2048"
      ExecutionRoleArn: !GetAtt ServerLauncher.Arn
      TaskRoleArn: !GetAtt ServerRole.Arn
      Volumes: [{Name: data}, {Name: scratch}]
      ContainerDefinitions:
        - Name: usher
          Image: !Ref Image
          Command: [serve]
          ReadonlyRootFilesystem: true
          MountPoints: [{SourceVolume: data, ContainerPath: /data}, {SourceVolume: scratch, ContainerPath: /scratch}]
          PortMappings: [{ContainerPort: 8080}]
          StopTimeout: 60
          HealthCheck: {Command: [CMD, usher, health, "http://127.0.0.1:8080/health"], Interval: 10, StartPeriod: 120}
          LogConfiguration:
            LogDriver: awslogs
            Options: {awslogs-group: !Ref Logs, awslogs-region: !Ref "AWS::Region", awslogs-stream-prefix: server}
          Environment:
            - {Name: USHER_LISTEN, Value: "0.0.0.0:8080"}
            - {Name: USHER_LOG_FORMAT, Value: json}
            - Name: USHER_DATABASE
              Value: !Sub "postgres://usher@${Database.Endpoint.Address}:5432/usher?sslmode=verify-full&sslrootcert=/etc/ssl/rds.pem"
            - {Name: USHER_FILES, Value: !Sub "s3://${Files}/files"}
            - {Name: USHER_MESSAGES, Value: sqs}
            - {Name: USHER_SQS_PREFIX, Value: !Ref Name}
            - {Name: USHER_SQS_LARGE_MESSAGES, Value: !Sub "s3://${LargeMessages}"}
            - {Name: USHER_REGISTRY, Value: dynamodb}
            - {Name: USHER_DYNAMODB_TABLE, Value: !Ref Registry}
            - {Name: USHER_ALERTS_SNS_TOPIC_ARN, Value: !Ref Alerts}
            - {Name: USHER_AWS_REGION, Value: !Ref "AWS::Region"}
            - {Name: USHER_AWS_REGIONS, Value: !Sub "[${QueueRegions}]"}
            - {Name: USHER_METRICS_CLOUDWATCH_NAMESPACE, Value: !Sub "Usher/${Name}"}
            - {Name: USHER_AGENTS_ROLES, Value: "[]"}
          Secrets:
            - {Name: SETTINGS, ValueFrom: !Ref ServerSettings}
            - {Name: PGPASSWORD, ValueFrom: !Ref DatabasePassword}
            - !If [HasEventStore, {Name: USHER_EVENTSTORE, ValueFrom: !Ref EventStoreSecret}, !Ref "AWS::NoValue"]
            - {Name: USHER_ADMIN_TOKEN, ValueFrom: !Ref AdminToken}
            - {Name: USHER_MASTER_KEY, ValueFrom: !Ref MasterKey}
            - {Name: USHER_AGENTS_TOKENS_INTAKE, ValueFrom: !Ref IntakeToken}
            - {Name: USHER_AGENTS_TOKENS_VERIFICATION, ValueFrom: !Ref VerificationToken}
            - {Name: USHER_AGENTS_TOKENS_PROVISIONING, ValueFrom: !Ref ProvisioningToken}
            - {Name: USHER_AGENTS_TOKENS_COMMUNICATIONS, ValueFrom: !Ref CommunicationsToken}
            - {Name: USHER_AGENTS_TOKENS_EXTRACTOR_PDF, ValueFrom: !Ref ExtractorPdfToken}
            - {Name: USHER_AGENTS_TOKENS_EXTRACTOR_HTML, ValueFrom: !Ref ExtractorHtmlToken}
            - {Name: USHER_AGENTS_TOKENS_EXTRACTOR_IMAGE, ValueFrom: !Ref ExtractorImageToken}
            - {Name: USHER_AGENTS_TOKENS_CLASSIFIER_TYPE, ValueFrom: !Ref ClassifierTypeToken}
            - {Name: USHER_AGENTS_TOKENS_CLASSIFIER_LANGUAGE, ValueFrom: !Ref ClassifierLanguageToken}
            - {Name: USHER_AGENTS_TOKENS_SUMMARIZER, ValueFrom: !Ref SummarizerToken}
            - {Name: USHER_AGENTS_TOKENS_QUALITY_CHECK, ValueFrom: !Ref QualityCheckToken}
  ServerService:
    Type: AWS::ECS::Service
    # A server that started before the queues existed would make them itself.
    DependsOn: [Listener, Reports, ServerFromLoadBalancer, ServerFromServer, ServerFromAgent]
    Properties:
      ServiceName: server
      Cluster: !Ref Cluster
      TaskDefinition: !Ref ServerTask
      LaunchType: FARGATE
      DesiredCount: 2
      AvailabilityZoneRebalancing: ENABLED
      HealthCheckGracePeriodSeconds: 300
      DeploymentConfiguration: {MinimumHealthyPercent: 100, MaximumPercent: 200, DeploymentCircuitBreaker: {Enable: true, Rollback: true}}
      NetworkConfiguration: {AwsvpcConfiguration: {Subnets: !Ref PrivateSubnets, SecurityGroups: [!GetAtt ServerGroup.GroupId]}}
      LoadBalancers: [{ContainerName: usher, ContainerPort: 8080, TargetGroupArn: !Ref Replicas}]
      ServiceRegistries: [{RegistryArn: !GetAtt ServerName.Arn}]

  # The agents. The loop goes over the mapping's keys, since a name with a dash cannot be part of a reference.
  Fn::ForEach::Agents:
    - Id
    - [Intake, Verification, Provisioning, Communications, ExtractorPdf, ExtractorHtml, ExtractorImage,
      ClassifierType, ClassifierLanguage, Summarizer, QualityCheck]
    - ${Id}Token:
        Type: AWS::SecretsManager::Secret
        Properties:
          Name: !Join [/, [!Ref Name, tokens, !FindInMap [Roles, !Ref Id, Name]]]
          GenerateSecretString: {PasswordLength: 40, ExcludePunctuation: true}
      ${Id}Settings:
        Type: AWS::SecretsManager::Secret
        Properties:
          Name: !Join [/, [!Ref Name, settings, !FindInMap [Roles, !Ref Id, Name]]]
          SecretString: "# NAME=value lines"
      ${Id}Launcher:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}]}
          ManagedPolicyArns: [!Ref Launching]
          Policies:
            - PolicyName: secrets
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: [{Ref: !Sub "${Id}Token"}, {Ref: !Sub "${Id}Settings"}]}
      ${Id}Role:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}]}
          Policies:
            - PolicyName: usher
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action: ["sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility"]
                    Resource: !Join ["", [!Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:${Name}-agent-", !FindInMap [Roles, !Ref Id, Name], "--*"]]
                  - {Effect: Allow, Action: ["sqs:GetQueueUrl", "sqs:SendMessage"], Resource: !GetAtt Reports.Arn}
                  - Effect: Allow
                    Action: s3:GetObject
                    Resource: !Join ["", [!GetAtt LargeMessages.Arn, /, !Ref Name, -agent-, !FindInMap [Roles, !Ref Id, Name], "--*"]]
                  - {Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${LargeMessages.Arn}/${Name}-reports/*"}
      ${Id}Task:
        Type: AWS::ECS::TaskDefinition
        Properties:
          RequiresCompatibilities: [FARGATE]
          NetworkMode: awsvpc
          Cpu: !FindInMap [Roles, !Ref Id, Cpu]
          Memory: !FindInMap [Roles, !Ref Id, Memory]
          ExecutionRoleArn: !GetAtt [!Sub "${Id}Launcher", Arn]
          TaskRoleArn: !GetAtt [!Sub "${Id}Role", Arn]
          Volumes: [{Name: scratch}]
          ContainerDefinitions:
            - Name: usher
              Image: !Ref Image
              Command: [agent, --role, !FindInMap [Roles, !Ref Id, Name], --listen, "0.0.0.0:8081"]
              ReadonlyRootFilesystem: true
              MountPoints: [{SourceVolume: scratch, ContainerPath: /scratch}]
              PortMappings: [{ContainerPort: 8081}]
              StopTimeout: 60
              HealthCheck: {Command: [CMD, usher, health, "http://127.0.0.1:8081/health"], Interval: 10, StartPeriod: 60}
              LogConfiguration:
                LogDriver: awslogs
                Options: {awslogs-group: !Ref Logs, awslogs-region: !Ref "AWS::Region", awslogs-stream-prefix: !FindInMap [Roles, !Ref Id, Name]}
              Environment:
                - {Name: USHER_SERVER, Value: !Sub "http://server.${Name}.internal:8080"}
                - {Name: USHER_LOG_FORMAT, Value: json}
                - {Name: USHER_MESSAGES, Value: sqs}
                - {Name: USHER_SQS_PREFIX, Value: !Ref Name}
                - {Name: USHER_SQS_LARGE_MESSAGES, Value: !Sub "s3://${LargeMessages}"}
                - {Name: USHER_AWS_REGION, Value: !Ref "AWS::Region"}
              Secrets:
                - {Name: USHER_TOKEN, ValueFrom: {Ref: !Sub "${Id}Token"}}
                - {Name: SETTINGS, ValueFrom: {Ref: !Sub "${Id}Settings"}}
      # It has no DesiredCount, so that an update leaves the count where scaling has put it.
      ${Id}Service:
        Type: AWS::ECS::Service
        DependsOn: ServerService
        Properties:
          ServiceName: !FindInMap [Roles, !Ref Id, Name]
          Cluster: !Ref Cluster
          TaskDefinition: {Ref: !Sub "${Id}Task"}
          LaunchType: FARGATE
          AvailabilityZoneRebalancing: ENABLED
          DeploymentConfiguration: {MinimumHealthyPercent: 100, MaximumPercent: 200, DeploymentCircuitBreaker: {Enable: true, Rollback: true}}
          NetworkConfiguration: {AwsvpcConfiguration: {Subnets: !Ref PrivateSubnets, SecurityGroups: [!GetAtt AgentGroup.GroupId]}}
      ${Id}Scale:
        Type: AWS::ApplicationAutoScaling::ScalableTarget
        Properties:
          ServiceNamespace: ecs
          ScalableDimension: ecs:service:DesiredCount
          ResourceId: !Join [/, [service, !Ref Cluster, !GetAtt [!Sub "${Id}Service", Name]]]
          MinCapacity: 2
          MaxCapacity: !Ref MaxAgents
      ${Id}ScaleOut:
        Type: AWS::ApplicationAutoScaling::ScalingPolicy
        Properties:
          PolicyName: out
          PolicyType: StepScaling
          ScalingTargetId: {Ref: !Sub "${Id}Scale"}
          StepScalingPolicyConfiguration:
            {AdjustmentType: ChangeInCapacity, Cooldown: 120, StepAdjustments: [{MetricIntervalLowerBound: 0, ScalingAdjustment: 2}]}
      ${Id}ScaleIn:
        Type: AWS::ApplicationAutoScaling::ScalingPolicy
        Properties:
          PolicyName: in
          PolicyType: StepScaling
          ScalingTargetId: {Ref: !Sub "${Id}Scale"}
          StepScalingPolicyConfiguration:
            {AdjustmentType: ChangeInCapacity, Cooldown: 300, StepAdjustments: [{MetricIntervalUpperBound: 0, ScalingAdjustment: -1}]}
      ${Id}Backlog:
        Type: AWS::CloudWatch::Alarm
        Properties:
          Namespace: !Sub "Usher/${Name}"
          MetricName: queue.depth
          Dimensions: [{Name: Role, Value: !FindInMap [Roles, !Ref Id, Name]}]
          Statistic: Minimum
          ComparisonOperator: GreaterThanThreshold
          Threshold: 1000
          Period: 60
          EvaluationPeriods: 5
          AlarmActions: [{Ref: !Sub "${Id}ScaleOut"}]
      ${Id}Quiet:
        Type: AWS::CloudWatch::Alarm
        Properties:
          Namespace: !Sub "Usher/${Name}"
          MetricName: queue.depth
          Dimensions: [{Name: Role, Value: !FindInMap [Roles, !Ref Id, Name]}]
          Statistic: Maximum
          ComparisonOperator: LessThanThreshold
          Threshold: 10
          Period: 60
          EvaluationPeriods: 15
          AlarmActions: [{Ref: !Sub "${Id}ScaleIn"}]

Outputs:
  LoadBalancer: {Description: Point the certificate's name here, Value: !GetAtt LoadBalancer.DNSName}
  AdminToken: {Description: The secret that holds the admin token, Value: !Ref AdminToken}
  MasterKey: {Description: The secret that holds the master key, Value: !Ref MasterKey}
  Alerts: {Description: The topic to subscribe to, Value: !Ref Alerts}
  ServerGroup: {Description: The security group to let into EventStoreDB, Value: !GetAtt ServerGroup.GroupId}
