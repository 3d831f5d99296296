foo: test
