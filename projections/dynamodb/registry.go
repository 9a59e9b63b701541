// Package dynamodb keeps the agent registry in a DynamoDB table, as a copy of the SQL view of agents.
package dynamodb

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/projections"
)

const (
	keyAttribute = "agent_id"
	// positionAttribute is the position in the log that an item reflects.
	positionAttribute = "log_position"
)

// Registry is the table of one log's agents. Any number of replicas may read and write it at once.
type Registry struct {
	client *dynamodb.Client
	table  string
}

// Open returns the registry in a table. It calls nothing.
func Open(cfg aws.Config, table string) *Registry {
	return &Registry{client: dynamodb.NewFromConfig(cfg), table: table}
}

// Agents lists every agent that has ever registered, by id. It sees every write that has been acknowledged.
func (r *Registry) Agents(ctx context.Context, p projections.Paging) (projections.Page[projections.RegisteredAgent], error) {
	stored, err := r.scan(ctx)
	if err != nil {
		return projections.Page[projections.RegisteredAgent]{}, err
	}
	agents := make([]projections.RegisteredAgent, 0, len(stored))
	for _, it := range stored {
		agents = append(agents, it.RegisteredAgent)
	}
	return projections.PageOfAgents(agents, p), nil
}

// Check returns an error that says what to do, unless the table exists and has the right key. It writes nothing.
func (r *Registry) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
	defer cancel()
	described, err := r.client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &r.table})
	if err != nil {
		return r.explain(err, "dynamodb:DescribeTable")
	}
	if key := described.Table.KeySchema; len(key) == 1 && aws.ToString(key[0].AttributeName) == keyAttribute {
		for _, a := range described.Table.AttributeDefinitions {
			if aws.ToString(a.AttributeName) == keyAttribute && a.AttributeType == types.ScalarAttributeTypeS {
				return nil
			}
		}
	}
	return fmt.Errorf("table %s is not the registry's, whose only key is the string %s: name another in dynamodb.table", r.table, keyAttribute)
}

func (r *Registry) explain(err error, permission string) error {
	return cloud.Explain(err, "table "+r.table, permission, "check dynamodb.table, or create it by deploying the template or starting usher serve")
}

// item is an agent as the table holds it.
type item struct {
	projections.RegisteredAgent
	position eventstore.Position
}

type items map[domain.AgentID]item

func (r *Registry) scan(ctx context.Context) (items, error) {
	stored := items{}
	pages := dynamodb.NewScanPaginator(r.client, &dynamodb.ScanInput{TableName: &r.table, ConsistentRead: new(true)})
	for pages.HasMorePages() {
		limited, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
		page, err := pages.NextPage(limited)
		cancel()
		if err != nil {
			return nil, r.explain(err, "dynamodb:Scan")
		}
		for _, a := range page.Items {
			it := attributes(a).item()
			stored[it.ID] = it
		}
	}
	return stored, nil
}

// create makes the table as the template does, and waits until it can be used.
func (r *Registry) create(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, createTimeout)
	defer cancel()
	_, err := r.client.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName: &r.table, BillingMode: types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: new(keyAttribute), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new(keyAttribute), AttributeType: types.ScalarAttributeTypeS}},
	})
	if err == nil || is[*types.ResourceInUseException](err) {
		err = dynamodb.NewTableExistsWaiter(r.client).Wait(ctx, &dynamodb.DescribeTableInput{TableName: &r.table}, createTimeout,
			func(o *dynamodb.TableExistsWaiterOptions) { o.MinDelay, o.MaxDelay = errorPause, errorPause })
	}
	return r.explain(err, "dynamodb:CreateTable and dynamodb:DescribeTable")
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

type attributes map[string]types.AttributeValue

func text[S ~string](s S) types.AttributeValue {
	return &types.AttributeValueMemberS{Value: string(s)}
}

func number(n int) types.AttributeValue { return &types.AttributeValueMemberN{Value: strconv.Itoa(n)} }

func (it item) attributes() attributes {
	capabilities := &types.AttributeValueMemberL{}
	for _, c := range it.Capabilities {
		capabilities.Value = append(capabilities.Value, text(c))
	}
	return attributes{
		keyAttribute: text(it.ID), "role": text(it.Role), "region": text(it.Region), "capabilities": capabilities,
		"current_load": number(it.CurrentLoad), "max_load": number(it.MaxLoad), "status": text(it.Status),
		positionAttribute: text(it.position),
	}
}

// item reads what it cannot understand as empty, so an item that someone has edited is mended like any other.
func (a attributes) item() item {
	it := item{position: eventstore.Position(textOf(a[positionAttribute])), RegisteredAgent: projections.RegisteredAgent{
		ID: domain.AgentID(textOf(a[keyAttribute])), Role: textOf(a["role"]), Region: textOf(a["region"]), Capabilities: []string{},
		CurrentLoad: numberOf(a["current_load"]), MaxLoad: numberOf(a["max_load"]), Status: domain.AgentStatus(textOf(a["status"])),
	}}
	if list, ok := a["capabilities"].(*types.AttributeValueMemberL); ok {
		for _, c := range list.Value {
			it.Capabilities = append(it.Capabilities, textOf(c))
		}
	}
	return it
}

func textOf(v types.AttributeValue) string {
	if s, ok := v.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func numberOf(v types.AttributeValue) (n int) {
	if s, ok := v.(*types.AttributeValueMemberN); ok {
		n, _ = strconv.Atoi(s.Value)
	}
	return n
}
