module tests

go 1.19

require opforge v0.0.0

replace opforge => ../../dist/opforge/go
