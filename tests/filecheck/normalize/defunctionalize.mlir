// RUN: pullback-opt %s -p defunctionalize | filecheck %s
// RUN: pullback-opt %s -p defunctionalize,defunctionalize | filecheck %s

!real = tensor<f64>

// CHECK-LABEL: @choose(
// CHECK:         graph.pack %a {variant = "[[SCALE:.*]]"}
// CHECK:         graph.pack {variant = "[[EXP:.*]]"}
// CHECK:         func.call @apply(
// CHECK-NOT:   graph.lambda
// CHECK:       func.func private @apply(
// CHECK-NEXT:    graph.is %{{.*}} {variant = "[[SCALE]]"}
// CHECK-NEXT:    graph.if
// CHECK-NEXT:      graph.unpack
// CHECK-NEXT:      func.call @[[SCALE]](
// CHECK:           func.call @[[EXP]](
func.func @choose(%c: tensor<i1>, %a: !real, %x: !real) -> !real {
  %f = graph.if %c -> ((!real) -> !real) {
    %scale = graph.lambda (%t: !real) -> !real {
      %y = graph.multiply %a, %t : (!real, !real) -> !real
      graph.yield %y : !real
    }
    graph.yield %scale : (!real) -> !real
  } else {
    %exp = graph.lambda (%t: !real) -> !real {
      %y = graph.exp %t : (!real) -> !real
      graph.yield %y : !real
    }
    graph.yield %exp : (!real) -> !real
  }
  %y = graph.apply %f(%x) : (!real) -> !real
  func.return %y : !real
}
