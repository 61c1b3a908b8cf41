// RUN: pullback-opt %s -p specialize | filecheck %s

!T = !graph.var<T>
graph.data @Box<T> { Box(!T) }

func.func @boxed(%x: !T) -> !graph.adt<@Box, !T> {
  %box = graph.construct @Box::@Box(%x) : (!T) -> !graph.adt<@Box, !T>
  func.return %box : !graph.adt<@Box, !T>
}

func.func @main(%x: tensor<3xf32>) -> !graph.adt<@Box, tensor<3xf32>> {
  %a = func.call @boxed(%x) : (tensor<3xf32>) -> !graph.adt<@Box, tensor<3xf32>>
  %b = func.call @boxed(%x) : (tensor<3xf32>) -> !graph.adt<@Box, tensor<3xf32>>
  func.return %b : !graph.adt<@Box, tensor<3xf32>>
}

// One copy serves both calls, and the generic ones are gone.
// CHECK-NOT:     graph.var
// CHECK:         func.func @main
// CHECK-COUNT-2:   func.call @"boxed<3xf32>"(%x) : (tensor<3xf32>) -> !graph.adt<@"Box<3xf32>">
// CHECK:         func.func private @"boxed<3xf32>"
// CHECK-NOT:     func.func
// CHECK:         graph.data @"Box<3xf32>" {
// CHECK-NEXT:      Box(tensor<3xf32>)
// CHECK-NOT:     graph.var
