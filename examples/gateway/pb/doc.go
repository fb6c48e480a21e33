// Package pb is the gateway's gRPC API, generated from gateway.proto.
package pb

//go:generate protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. gateway.proto
