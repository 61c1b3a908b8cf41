// RUN: pullback-opt %s -p eliminate-dead-code | filecheck %s

!real = tensor<f64>
!cell = !graph.ref<!real>

// CHECK-NOT: @pure
func.func private @pure(%x: !real) -> !real {
  %y = graph.exp %x : (!real) -> !real
  func.return %y : !real
}

// CHECK: func.func private @store
func.func private @store(%cell: !cell, %x: !real) -> !real {
  graph.ref_write %cell, %x : (!cell, !real) -> ()
  func.return %x : !real
}

// CHECK-LABEL: @effects_stay
// CHECK-NEXT:    func.call @store
// CHECK-NEXT:    graph.if %c {
// CHECK-NEXT:      tsr.check
// CHECK-NEXT:      graph.yield{{$}}
// CHECK-NEXT:    } else {
// CHECK-NEXT:      graph.yield{{$}}
// CHECK-NEXT:    }
// CHECK-NEXT:    func.return
func.func @effects_stay(%cell: !cell, %x: !real, %c: tensor<i1>, %d: tensor<i1>) {
  %unused = func.call @pure(%x) : (!real) -> !real
  %stored = func.call @store(%cell, %x) : (!cell, !real) -> !real
  %never_read = graph.ref_create %x : (!real) -> !cell
  graph.ref_write %never_read, %x : (!cell, !real) -> ()
  %chosen = graph.if %c -> !real {
    tsr.check %d {message = "no"} : (tensor<i1>) -> ()
    graph.yield %unused : !real
  } else {
    graph.yield %x : !real
  }
  func.return
}

// CHECK-LABEL: @dead_and_invariant_carries_go
// CHECK-NEXT:    %[[Y:.*]] = graph.while (%[[A:.*]] = %x) : (tensor<f64>) {
// CHECK-NEXT:      graph.less %[[A]], %limit
// CHECK-NOT:       graph.sin
// CHECK:         func.return %[[Y]]
func.func @dead_and_invariant_carries_go(%x: !real, %limit: !real) -> !real {
  %end:3 = graph.while (%a = %x, %dead = %x, %same = %limit) : (!real, !real, !real) {
    %more = graph.less %a, %same : (!real, !real) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do (%a: !real, %dead: !real, %same: !real) {
    %b = graph.exp %a : (!real) -> !real
    %still_dead = graph.sin %dead : (!real) -> !real
    graph.yield %b, %still_dead, %same : !real, !real, !real
  }
  func.return %end#0 : !real
}
