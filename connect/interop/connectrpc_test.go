package interop

import (
	"context"
	"net/http/httptest"
	"testing"

	rpc "connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/connect"
)

func TestConnectStreamsEndAndFail(t *testing.T) {
	const procedure = "/orders.Service/Answer"
	server := httptest.NewUnstartedServer(rpc.NewBidiStreamHandler(procedure, func(ctx context.Context, stream *rpc.BidiStream[request, response]) error {
		return connect.Receive(stream.Receive).
			MapAsync(answer, 4).
			OnErrorMap(func(err error) error { return rpc.NewError(rpc.CodeNotFound, err) }).
			Name("answers").
			ForEach(ctx, stream.Send)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	client := rpc.NewClient[request, response](server.Client(), server.URL+procedure)

	stream := client.CallBidiStream(t.Context())
	require.NoError(t, stream.Send(&request{Payload: payload("a")}))
	require.NoError(t, stream.CloseRequest())
	got, err := texts(stream.Receive).ToSlice(t.Context())
	assert.NoError(t, err)
	assert.Equal(t, []string{"a"}, got)
	assert.NoError(t, stream.CloseResponse())

	stream = client.CallBidiStream(t.Context())
	require.NoError(t, stream.Send(&request{Payload: payload("bad")}))
	_, err = texts(stream.Receive).ToSlice(t.Context())
	assert.EqualError(t, err, "not_found: "+refusal.Err().Error())
	assert.NoError(t, stream.CloseRequest())
	assert.NoError(t, stream.CloseResponse())
}
